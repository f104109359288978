"""Sets the rows that had no unlabelled pool beside those that had one, since their draws are the same."""

from collections.abc import Iterable, Iterator, Sequence

import attrs

from dataeff_core import Record
from dataeff_core.analysis import NO_POOL, Row, Track, key_of, tracks_of
from dataeff_core.store import setting_of


def without_pool(record: Record) -> bytes | None:
    """Return the key of the trial's data and protocol without its pool. None if it had no pool."""
    protocol, parameter = record["identity"]["protocol"], record["summary"].get("pool")
    if parameter not in protocol["params"]:
        return None
    params = {key: value for key, value in protocol["params"].items() if key != parameter}
    return key_of(setting_of(record, protocol | {"params": params}))


def with_rows_of_no_pool(tracks: Sequence[Track], records: Iterable[Record], *, split: bool) -> list[Track]:
    """Add to each track with a pool the rows without one that have all its points. `split` is the tracks'."""
    wanted = {without_pool(track.sample) for track in tracks} - {None}
    found = [r for r in records if key_of(setting_of(r)) in wanted] if wanted else []
    lenders = tracks_of(found, split_pretraining=split)
    return [attrs.evolve(track, rows=[*track.rows, *_borrowed(track, lenders, split)]) for track in tracks]


def _borrowed(track: Track, lenders: Sequence[Track], split: bool) -> Iterator[Row]:
    # A learner that ignores the pool would stand there twice with the same results.
    present = {row.label for row in track.rows if not any("uses_unlabelled" in r for r in row.records)}
    for lender in lenders:
        sample = lender.sample
        is_alike = not split or all(
            sample.get(k) == track.sample.get(k) for k in ("pretrained", "transductive", "uses_class_names")
        )
        if is_alike and key_of(setting_of(sample)) == without_pool(track.sample):
            for row in lender.rows:
                if row.label not in present and row.finished.keys() >= track.points.keys():
                    records = [record for record in row.records if key_of(record["point"]) in track.points]
                    yield Row(row.label + NO_POOL, records, row.league, is_borrowed=True)
