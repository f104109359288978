"""Sets the rows that had no unlabelled pool beside those that had one, since their draws are the same."""

from collections.abc import Iterable, Iterator, Sequence

import attrs

from dataeff_core.analysis.tracks import NO_POOL, Row, Track, key_of, tracks_of
from dataeff_core.store.record import EntryIdentity, Record


def without_pool(record: Record) -> bytes | None:
    """The data and protocol of this record's trial with no pool; None if it had none."""
    protocol, parameter = record["identity"]["protocol"], record["summary"].get("pool")
    if parameter not in protocol["params"]:
        return None
    params = {key: value for key, value in protocol["params"].items() if key != parameter}
    return _setting(record, protocol | {"params": params})


def _setting(record: Record, protocol: EntryIdentity) -> bytes:
    return key_of([record["identity"]["dataset"], record["identity"]["fingerprint"], protocol])


def with_rows_of_no_pool(tracks: Sequence[Track], records: Iterable[Record], *, split: bool) -> list[Track]:
    """`split` is as it was for the tracks. A row is borrowed only if it has all of a track's points."""
    wanted = {without_pool(track.sample) for track in tracks} - {None}
    found = [r for r in records if _setting(r, r["identity"]["protocol"]) in wanted] if wanted else []
    lenders = tracks_of(found, split_pretraining=split)
    return [attrs.evolve(track, rows=[*track.rows, *_borrowed(track, lenders, split)]) for track in tracks]


def _borrowed(track: Track, lenders: Sequence[Track], split: bool) -> Iterator[Row]:
    # A learner that ignores the pool would stand there twice with the same results.
    present = {row.label for row in track.rows if not any("uses_unlabelled" in r for r in row.records)}
    for lender in lenders:
        sample = lender.sample
        is_alike = not split or all(
            sample.get(k) == track.sample.get(k) for k in ("pretrained", "transductive")
        )
        if is_alike and _setting(sample, sample["identity"]["protocol"]) == without_pool(track.sample):
            for row in lender.rows:
                if row.label not in present and row.finished.keys() >= track.points.keys():
                    records = [record for record in row.records if key_of(record["point"]) in track.points]
                    yield Row(row.label + NO_POOL, records, row.league, is_borrowed=True)
