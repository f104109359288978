"""Forecasts for each curve of some records."""

from collections.abc import Iterable
from typing import Any

import attrs

from dataeff_core.analysis import stats
from dataeff_core.analysis.boards import as_share
from dataeff_core.analysis.powerlaw import Interval, Unsupported, fit_power_law
from dataeff_core.analysis.ranking import accuracy_metric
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

    def as_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)


def curve_of(track: Track, row: Row) -> tuple[list[float], list[float], list[float]]:
    """The sizes with two or more repeats, their mean accuracies and their standard errors."""
    metric = accuracy_metric(track, track.summary["metric"]) or ""
    columns = sorted((size, row.column(point, metric)) for point, size in track.sizes.items())
    means = {
        size: stats.estimate(column, track.summary["trim"]) for size, column in columns if len(column) > 1
    }
    # The interval's margin, not the bare standard error: with few repeats the spread itself is uncertain.
    return list(means), [m.mean for m in means.values()], [(m.margin or 0) / 1.96 for m in means.values()]


def forecast_curves(records: Iterable[Record], target: float | None, size: float | None) -> list[Forecast]:
    if target is None and size is None:
        raise InputError(
            "Ask a question: --target ACCURACY for the labels needed, or --at SIZE for the accuracy."
        )
    if size is not None and not size > 0:
        raise InputError(f"--at must be a positive number of labels, not {size:g}.")
    questions: list[tuple[float | None, float | None]] = [] if target is None else [(as_share(target), None)]
    forecasts = [
        _forecast(track, row, *question)
        for track in tracks_of(records)
        if track.sizes
        for question in [*questions, *([(None, size)] if size else [])]
        for row in track.rows
    ]
    if not forecasts:
        raise InputError("These results hold no learning curve.")
    return forecasts


def _forecast(track: Track, row: Row, target: float | None, size: float | None) -> Forecast:
    estimate = declined = None
    try:
        if row.failed:
            raise Unsupported("some of its trials failed")
        law = fit_power_law(*curve_of(track, row))
        estimate = law.accuracy_at(size) if size else law.size_for(target or 0)
    except Unsupported as reason:
        declined = str(reason)
    return Forecast(track.title, track.unit, row.label, target, size, estimate, declined)
