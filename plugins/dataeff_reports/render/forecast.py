"""Forecasts as tables."""

from collections.abc import Sequence
from itertools import groupby

from dataeff_core.analysis import REACH, Needed
from dataeff_reports.boards.forecast import Forecast
from dataeff_reports.render.table import Table, Value


def forecast_tables(forecasts: Sequence[Forecast]) -> list[Table]:
    tables = []
    for (title, unit, target, size, metric), group in groupby(
        forecasts, lambda f: (f.track, f.unit, f.target, f.size, f.metric.replace("_", " "))
    ):
        rows, notes = [], []
        for forecast in group:
            if e := forecast.estimate:
                cells = [_number(value, is_size=size is None) for value in (e.value, e.low, e.high)]
            else:
                cells = [
                    f"declined; the curve shows {forecast.shown}" if forecast.shown else "declined",
                    "–",
                    "–",
                ]
                advice = f" Next, {forecast.advice}." if forecast.advice else ""
                notes.append(f"No forecast for {forecast.learner}: {forecast.declined}.{advice}")
            rows.append([Value(text) for text in (forecast.learner, *cells)])
        what = (
            f"{unit} needed for {100 * target:g}% {metric}" if target else f"{metric} (%) at {size:g} {unit}"
        )
        caption = (
            f"Forecast, not measured: {what}, with a 95% interval on this test set. It looks at "
            f"most {REACH}× ahead."
        )
        tables.append(Table(title, caption, ["learner", "estimate", "from", "to"], rows, notes))
    return tables


def _number(value: float | None, *, is_size: bool) -> str:
    return "beyond reach" if value is None else str(Needed(value)) if is_size else f"{100 * value:.2f}"
