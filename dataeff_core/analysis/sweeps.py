"""Folds a parameter sweep into one row, choosing for each draw by validation accuracy."""

from collections import defaultdict

import attrs

from dataeff_core.analysis.tracks import Draw, Row, Track, key_of
from dataeff_core.base.spec import literal
from dataeff_core.store.naming import method_text, spec_of
from dataeff_core.store.record import METHOD_KINDS, Record, entry_in, identity_in


def has_validation(track: Track) -> bool:
    return "validation_accuracy" in track.metrics()


def fold_sweeps(track: Track) -> Track:
    """Rows that differ only in their parameters become one."""
    sweeps = defaultdict(list)
    for row in track.rows:
        sweeps[
            key_of([identity_in(row.records[0], kind) | {"params": None} for kind in METHOD_KINDS])
        ].append(row)
    return attrs.evolve(track, rows=[_fold(rows) if len(rows) > 1 else rows[0] for rows in sweeps.values()])


def _fold(rows: list[Row]) -> Row:
    candidates: dict[tuple[bytes, Draw], list[Record]] = defaultdict(list)
    for row in rows:
        for record in row.records:
            candidates[key_of(record["point"]), (record["seed"], record["repeat"])].append(record)
    # A draw counts once every setting was tried on it. Ties go to the first row, whatever its test score.
    chosen = [
        max(tried, key=lambda record: record["metrics"].get("validation_accuracy", -1))
        | {"seconds": sum(record["seconds"] for record in tried)}
        for tried in candidates.values()
        if len(tried) == len(rows)
    ]
    label = _label([row.records[0] for row in rows])
    if chosen:
        return Row(label, chosen)
    row = Row(label, rows[0].records[:1])
    row.finished.clear()
    return row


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
