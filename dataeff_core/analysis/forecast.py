"""Forecasts for each curve of some records."""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from dataeff_core.analysis import stats
from dataeff_core.analysis.boards import as_share
from dataeff_core.analysis.curves import labels_needed
from dataeff_core.analysis.powerlaw import Interval, Unsupported, fit_power_law
from dataeff_core.analysis.ranking import accuracy_metric
from dataeff_core.analysis.row_measures import mean_curve
from dataeff_core.analysis.sweeps import selected
from dataeff_core.analysis.tracks import Row, Track, tracks_of
from dataeff_core.base.errors import InputError
from dataeff_core.store.record import Record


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


def curve_of(track: Track, row: Row) -> tuple[list[float], list[float], list[float]]:
    """Return the sizes with two or more repeats, their mean accuracies and their standard errors."""
    metric = accuracy_metric(track, track.summary["metric"]) or ""
    columns = sorted((size, row.column(point, metric)) for point, size in track.sizes.items())
    means = {
        size: stats.estimate(column, track.summary["trim"]) for size, column in columns if len(column) > 1
    }
    # The interval's margin, not the bare standard error: with few repeats the spread itself is uncertain.
    return list(means), [m.mean for m in means.values()], [(m.margin or 0) / 1.96 for m in means.values()]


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
