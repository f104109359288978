"""Forecasts for each curve of some records."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from dataeff_core import InputError, Record
from dataeff_core.analysis import (
    Interval,
    Row,
    Track,
    Unsupported,
    accuracy_metric,
    curve_of,
    fit_power_law,
    labels_needed,
    tracks_of,
)
from dataeff_reports.boards.boards import as_share
from dataeff_reports.boards.row_measures import mean_curve
from dataeff_reports.boards.sweeps import selected


@attrs.frozen
class Forecast:
    """The size needed for `target`, or the accuracy at `size`; or why the curve supports neither."""

    track: str
    unit: str
    learner: str
    target: float | None
    size: float | None
    estimate: Interval | None
    declined: str | None
    metric: str = "accuracy"
    shown: str | None = None
    """If it declines, the bound that the measured curve gives."""
    advice: str | None = None

    def as_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)


def forecast_curves(
    records: Iterable[Record], target: float | None, size: float | None, select: str | None = None
) -> list[Forecast]:
    if target is None and size is None:
        raise InputError(
            "Ask a question: --target ACCURACY for the labels needed, or --at SIZE for the accuracy."
        )
    if size is not None and not size > 0:
        raise InputError(f"--at must be a positive number of labels, not {size:g}.")
    questions: list[tuple[float | None, float | None]] = [] if target is None else [(as_share(target), None)]
    forecasts = [
        _forecast(track, row, *question)
        for track in selected(tracks_of(records), select)
        if track.sizes
        for question in [*questions, *([(None, size)] if size else [])]
        for row in track.rows
    ]
    if not forecasts:
        raise InputError("These results hold no learning curve.")
    return forecasts


def _forecast(track: Track, row: Row, target: float | None, size: float | None) -> Forecast:
    metric = accuracy_metric(track, track.summary["metric"]) or "accuracy"
    question = Forecast(track.title, track.unit, row.label, target, size, None, None, metric)
    try:
        if row.failed:
            raise Unsupported("some of its trials failed", "mend them and run them again")
        law = fit_power_law(*curve_of(track, row))
        return attrs.evolve(question, estimate=law.accuracy_at(size) if size else law.size_for(target or 0))
    except Unsupported as reason:
        curve = mean_curve(track, row, metric)
        shown = _shown(curve, target, size) if curve else None
        return attrs.evolve(question, declined=str(reason), shown=shown, advice=reason.advice)


def _shown(curve: Mapping[float, float], target: float | None, size: float | None) -> str:
    """Return the bound that the measured curve gives, assuming that more labels do no harm."""
    if size is None:
        return str(labels_needed(list(curve), list(curve.values()), target or 0))
    below, above = [s for s in curve if s <= size], [s for s in curve if s >= size]
    if below and above:
        return f"{100 * np.interp(np.log(size), np.log(list(curve)), list(curve.values())):.2f}"
    return f"≥ {100 * curve[below[-1]]:.2f}" if below else f"≤ {100 * curve[above[0]]:.2f}"
