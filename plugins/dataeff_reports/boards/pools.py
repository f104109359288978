"""Sets the rows that had no unlabelled pool beside those that had one, since their draws are the same."""

from collections.abc import Iterable, Iterator, Sequence

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Row, Track, key_of, tracks_of
from dataeff_core.store import setting_of

NO_POOL = " [no pool]"
"""Ends the label of a borrowed row."""


def uses_pool(row: Row) -> bool:
    """Return whether the row's method learnt from unlabelled items."""
    return any(record.get("uses_unlabelled") for record in row.records)


def setting_without_pool(record: Record) -> bytes | None:
    """Return the key of the trial's data and protocol without its pool. None if it had no pool."""
    protocol = record["identity"]["protocol"]
    parameter = record["summary"].get("pool")
    if parameter not in protocol["params"]:
        return None
    params = {key: value for key, value in protocol["params"].items() if key != parameter}
    return key_of(setting_of(record, protocol | {"params": params}))


def with_rows_of_no_pool(
    tracks: Sequence[Track], records: Iterable[Record], *, split_pretraining: bool
) -> list[Track]:
    """Add to each track with a pool the rows without one that have all its points."""
    wanted = {setting_without_pool(track.sample) for track in tracks} - {None}
    if not wanted:
        return list(tracks)
    without_pool = [record for record in records if key_of(setting_of(record)) in wanted]
    lenders = tracks_of(without_pool, split_pretraining=split_pretraining)
    return [attrs.evolve(track, rows=[*track.rows, *_borrowed(track, lenders)]) for track in tracks]


def _borrowed(track: Track, lenders: Sequence[Track]) -> Iterator[Row]:
    # A learner that ignores the pool would stand there twice with the same results.
    present = {row.label for row in track.rows if not uses_pool(row)}
    for lender in lenders:
        is_same_setting = key_of(setting_of(lender.sample)) == setting_without_pool(track.sample)
        if not is_same_setting or lender.advantages != track.advantages:
            continue
        for row in lender.rows:
            if row.label not in present and row.finished.keys() >= track.points.keys() - {track.zero_point}:
                records = [record for record in row.records if key_of(record["point"]) in track.points]
                yield Row(row.label + NO_POOL, records, row.league, is_borrowed=True)
