"""Forecasts as tables."""

from collections.abc import Sequence
from itertools import groupby

from dataeff_core.analysis.forecast import Forecast
from dataeff_core.analysis.powerlaw import REACH
from dataeff_core.analysis.stats import Needed
from dataeff_core.render.table import Table, Value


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
