"""Forecasts as tables."""

from collections.abc import Sequence
from itertools import groupby

from dataeff_core.analysis import REACH
from dataeff_reports.boards.curves import Needed
from dataeff_reports.boards.forecast import Forecast
from dataeff_reports.render.scale import metric_name
from dataeff_reports.render.table import EMPTY, ReportTable, Value


def forecast_tables(forecasts: Sequence[Forecast]) -> list[ReportTable]:
    """Return a table for each track and question."""
    groups = groupby(forecasts, lambda forecast: (forecast.track, forecast.target, forecast.size))
    return [_table(list(group)) for _, group in groups]


def _table(forecasts: Sequence[Forecast]) -> ReportTable:
    question = forecasts[0]
    metric = metric_name(question.metric)
    if question.target:
        asked = f"{question.unit} needed for {100 * question.target:g}% {metric}"
    else:
        asked = f"{metric} (%) at {question.size:g} {question.unit}"
    notes = [_why_declined(forecast) for forecast in forecasts if forecast.declined]
    notes += dict.fromkeys(sentence for forecast in forecasts for sentence in forecast.disclosures)
    return ReportTable(
        title=question.track,
        caption=(
            f"Forecast, not measured: {asked}, with a 95% interval on this test set. It looks at "
            f"most {REACH}× ahead."
        ),
        header=["learner", "estimate", "from", "to"],
        rows=[[Value(forecast.learner), *_values(forecast)] for forecast in forecasts],
        notes=notes,
    )


def _values(forecast: Forecast) -> list[Value]:
    estimate = forecast.estimate
    if estimate is None:
        text = f"declined; the curve shows {forecast.shown}" if forecast.shown else "declined"
        return [Value(text), EMPTY, EMPTY]
    return [Value(_number(forecast, value)) for value in (estimate.value, estimate.low, estimate.high)]


def _number(forecast: Forecast, value: float | None) -> str:
    if value is None:
        return "beyond reach"
    return str(Needed(value)) if forecast.target else f"{100 * value:.2f}"


def _why_declined(forecast: Forecast) -> str:
    advice = f" Next, {forecast.advice}." if forecast.advice else ""
    return f"No forecast for {forecast.learner}: {forecast.declined}.{advice}"
