"""Forecasts for each curve of some records."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import attrs

from dataeff_core.errors import InputError
from dataeff_core.records import Record
from dataeff_core.report import stats
from dataeff_core.report.leaderboard import as_share
from dataeff_core.report.powerlaw import REACH, Interval, Unsupported, fit_power_law
from dataeff_core.report.ranking import accuracy_metric
from dataeff_core.report.stats import Needed
from dataeff_core.report.tables import Table, Value
from dataeff_core.report.tracks import Row, Track, tracks_of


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


def forecast_tables(forecasts: Sequence[Forecast]) -> list[Table]:
    tables = []
    for (title, unit, target, size), group in groupby(
        forecasts, lambda f: (f.track, f.unit, f.target, f.size)
    ):
        rows, notes = [], []
        for forecast in group:
            if e := forecast.estimate:
                cells = [_number(value, is_size=size is None) for value in (e.value, e.low, e.high)]
            else:
                cells = ["declined", "–", "–"]
                notes.append(f"No forecast for {forecast.learner}: {forecast.declined}.")
            rows.append([Value(text) for text in (forecast.learner, *cells)])
        what = (
            f"{unit} needed for {100 * target:g}% accuracy" if target else f"accuracy (%) at {size:g} {unit}"
        )
        caption = f"Forecast, not measured: {what}, with a 95% interval. It looks at most {REACH}× ahead."
        tables.append(Table(title, caption, ["learner", "estimate", "from", "to"], rows, notes))
    return tables


def _number(value: float | None, *, is_size: bool) -> str:
    return "beyond reach" if value is None else str(Needed(value)) if is_size else f"{100 * value:.2f}"
