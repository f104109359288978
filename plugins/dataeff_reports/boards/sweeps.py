"""Folds a parameter sweep into one row, choosing for each draw by validation accuracy."""

from collections import defaultdict
from collections.abc import Sequence

import attrs

from dataeff_core import InputError, Record
from dataeff_core.analysis import NO_POOL, Draw, Row, Track, key_of
from dataeff_core.base import literal
from dataeff_core.store import METHOD_KINDS, entry_in, identity_in, method_text, spec_of


def has_validation(track: Track) -> bool:
    return "validation_accuracy" in track.metrics()


def sweep_key(row: Row) -> bytes:
    """Return a key that is the same for rows that differ only in their parameters."""
    entries = [identity_in(row.records[0], kind) | {"params": {}} for kind in METHOD_KINDS]
    return key_of([entries, row.league, row.is_borrowed])


def grid_key(row: Row) -> tuple[bytes, str]:
    """Return a key that is the same for the settings of one method. Another head is another method."""
    return sweep_key(row), str(row.records[0]["learner"]["params"].get("head"))


def fold_sweeps(track: Track) -> Track:
    sweeps = defaultdict(list)
    for row in track.rows:
        sweeps[sweep_key(row)].append(row)
    return attrs.evolve(track, rows=[_fold(rows) if len(rows) > 1 else rows[0] for rows in sweeps.values()])


def selected(tracks: Sequence[Track], select: str | None) -> list[Track]:
    """Return the tracks, with their sweeps folded if `select` is "validation"."""
    if select not in (None, "validation"):
        raise InputError(f"--select takes only 'validation', not {select!r}: the test set never chooses.")
    if select and not any(map(has_validation, tracks)):
        raise InputError("--select validation needs results with a validation set, such as validation=100.")
    return [fold_sweeps(track) if select and has_validation(track) else track for track in tracks]


def _fold(rows: list[Row]) -> Row:
    candidates: dict[tuple[bytes, Draw], list[Record]] = defaultdict(list)
    for row in rows:
        for record in row.records:
            candidates[key_of(record["point"]), (record["seed"], record["repeat"])].append(record)
    # A draw counts once every setting was tried on it. A failure stands for its draw at once.
    chosen: list[Record] = [
        max(tried, key=_preference) | {"seconds": sum(record["seconds"] for record in tried)}
        for tried in candidates.values()
        if len(tried) == len(rows) or any(record["status"] != "ok" for record in tried)
    ]
    label = _label([row.records[0] for row in rows]) + NO_POOL * rows[0].is_borrowed
    row = Row(label, chosen or rows[0].records[:1], rows[0].league, rows[0].is_borrowed)
    if not chosen:
        row.finished.clear()
    return row


def _preference(record: Record) -> tuple[bool, float]:
    """Order trials by validation accuracy, with failures on top. The test score never breaks a tie."""
    return record["status"] != "ok", record["metrics"].get("validation_accuracy", -1)


def _label(samples: list[Record]) -> str:
    parts = []
    for kind in METHOD_KINDS:
        settings = []
        for key in sorted({key for record in samples for key in spec_of(record, kind).params}):
            values = sorted(
                {literal(entry_in(record, kind)["params"].get(key)) for record in samples},
                key=lambda v: (len(v), v),
            )
            settings.append(f"{key}={values[0]}" if len(values) == 1 else f"{key}=grid({', '.join(values)})")
        parts.append(entry_in(samples[0], kind)["name"] + (f"({', '.join(settings)})" if settings else ""))
    return method_text(*parts)
