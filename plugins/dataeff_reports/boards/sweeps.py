"""Folds a parameter sweep into one row, choosing for each draw by the validation score."""

import math
from collections import defaultdict
from collections.abc import Sequence

import attrs

from dataeff_core import InputError, Record
from dataeff_core.analysis import Draw, Row, Track, key_of
from dataeff_core.base import literal
from dataeff_core.store import METHOD_KINDS, Kind, entry_in, method_text, spec_of
from dataeff_reports.boards.cost import own_seconds
from dataeff_reports.boards.methods import sweep_key
from dataeff_reports.boards.pools import NO_POOL


def _validation_metric(track: Track) -> str:
    return f"validation_{track.target.headline}"


def has_validation(track: Track) -> bool:
    return _validation_metric(track) in track.metrics()


def with_sweeps_folded(tracks: Sequence[Track], select: str | None) -> list[Track]:
    """Return the tracks, with their sweeps folded if `select` is "validation"."""
    if select is None:
        return list(tracks)
    if select != "validation":
        raise InputError(f"--select takes only 'validation', not {select!r}: the test set never chooses.")
    if not any(map(has_validation, tracks)):
        raise InputError("--select validation needs results with a validation set, such as validation=100.")
    return [_folded_track(track) if has_validation(track) else track for track in tracks]


def _folded_track(track: Track) -> Track:
    sweeps = defaultdict(list)
    for row in track.rows:
        sweeps[sweep_key(row.records[0]), row.league, row.is_borrowed].append(row)
    metric = _validation_metric(track)
    rows = [_folded_row(sweep, metric) if len(sweep) > 1 else sweep[0] for sweep in sweeps.values()]
    return attrs.evolve(track, rows=rows)


def _folded_row(sweep: list[Row], metric: str) -> Row:
    candidates: dict[tuple[bytes, Draw], list[Record]] = defaultdict(list)
    for row in sweep:
        for record in row.records:
            candidates[key_of(record["point"]), (record["seed"], record["repeat"])].append(record)
    # A draw counts once every setting was tried on it. A failure stands for its draw at once.
    chosen = [
        _chosen(tried, metric)
        for tried in candidates.values()
        if len(tried) == len(sweep) or any(record["status"] != "ok" for record in tried)
    ]
    samples = [row.records[0] for row in sweep]
    label = method_text(*(_grid_text(samples, kind) for kind in METHOD_KINDS))
    if sweep[0].is_borrowed:
        label += NO_POOL
    folded = attrs.evolve(sweep[0], label=label, records=chosen or samples[:1])
    if not chosen:
        folded.finished.clear()
    return folded


def _chosen(tried: Sequence[Record], metric: str) -> Record:
    """Return the trial of best validation score, or a failure, at the cost of them all.

    The test score never breaks a tie.
    """
    best = max(tried, key=lambda r: (r["status"] != "ok", r["metrics"].get(metric, -math.inf))).copy()
    seconds = sum(map(own_seconds, tried))
    best["seconds"] = seconds + best.get("shared_seconds", 0)
    if "cpu_seconds" in best:
        best["cpu_seconds"] = seconds
    return best


def _grid_text(samples: Sequence[Record], kind: Kind) -> str:
    settings = []
    for key in sorted({key for record in samples for key in spec_of(record, kind).params}):
        texts = {literal(entry_in(record, kind)["params"].get(key)) for record in samples}
        values = ", ".join(sorted(texts, key=lambda text: (len(text), text)))
        settings.append(f"{key}={values}" if len(texts) == 1 else f"{key}=grid({values})")
    name = entry_in(samples[0], kind)["name"]
    return f"{name}({', '.join(settings)})" if settings else name
