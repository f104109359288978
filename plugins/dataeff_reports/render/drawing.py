"""Lays a chart out for the web page, in percentages, so that text keeps its size on any screen."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from dataeff_reports.render.charts import Chart
from dataeff_reports.render.looks import look_of

_SHAPES = {
    "o": "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z",
    "s": "M-3.5-3.5h7v7h-7z",
    "D": "M0-5l5 5-5 5-5-5z",
    "^": "M0-4.5l5 9h-10z",
    "v": "M0 4.5l5-9h-10z",
    "P": "M-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
    "X": "M-2.5-4.5l2.5 2.5 2.5-2.5 2 2-2.5 2.5 2.5 2.5-2 2-2.5-2.5-2.5 2.5-2-2 2.5-2.5-2.5-2.5z",
}
_DASHES = {"-": "none", "--": "7 4", ":": "2 3", "-.": "7 3 2 3"}
_NARROW, _WIDE, _DIGIT, _LINE = 240, 560, 8, 12
"""In pixels: the least width of a plot on a phone and elsewhere; a digit's width; a line's height."""


def drawing_of(chart: Chart, styles: Mapping[str, int]) -> dict[str, Any]:
    along = math.log if chart.log_x else float
    room = 0 if chart.joined else 0.4
    left, right = along(min(chart.ticks)) - room, along(max(chart.ticks)) + room
    step, lowest, highest = _y_axis([y for series in chart.series for y in series.y], chart.is_percent)

    def x_of(x: float) -> float:
        return round(3 + 94 * (along(x) - left) / (right - left), 2)

    def y_of(y: float) -> float:
        return round(100 * (highest - y / step) / (highest - lowest), 2)

    drawn = []
    for index, series in enumerate(chart.series):
        look, xs = look_of(series, styles), [x_of(x + chart.shift(index)) for x in series.x]
        ys, lows, highs = ([y_of(y) for y in values] for values in (series.y, series.low, series.high))
        edge = [*zip(xs, highs, strict=True), *reversed(list(zip(xs, lows, strict=True)))]
        drawn.append(
            {
                "label": series.label,
                "look": look,
                "is_off": series.is_minor,
                "shape": "" if chart.is_trace else _SHAPES[look.marker],
                "dashes": _DASHES[look.dashes],
                "line": " ".join(f"{x},{y}" for x, y in zip(xs, ys, strict=True)),
                "band": " ".join(f"{x},{y}" for x, y in edge),
                "whiskers": "".join(f"M{x} {a}V{b}" for x, a, b in zip(xs, lows, highs, strict=True)),
                "dots": list(zip(xs, ys, series.readings, strict=False)),
            }
        )
    ticks = sorted((x_of(x), text) for x, text in chart.ticks.items())
    is_turned = not chart.joined and len(ticks) > 3
    on_phones, elsewhere = (_spaced(ticks, width, is_turned) for width in (_NARROW, _WIDE))
    return {
        "chart": chart,
        "series": drawn,
        "is_turned": is_turned,
        "x_ticks": [(x, text, x in on_phones, x in elsewhere) for x, text in ticks],
        "y_ticks": [(y_of(n * step), f"{n * step:.4g}") for n in range(lowest, highest + 1)],
    }


def _y_axis(values: Sequence[float], is_percent: bool) -> tuple[float, int, int]:
    """Return a round step for the axis, and the first and the last of its multiples."""
    least = (max(values) - min(values) or 1.0) / 6
    power = 10.0 ** math.floor(math.log10(least))
    step = next((m * power for m in (1, 2, 5) if m * power >= least), 10 * power)
    lowest, highest = math.floor(min(values) / step), math.floor(max(values) / step) + 1
    if is_percent:
        highest = min(highest, math.ceil(100 / step))
    return step, min(lowest, highest - 1), highest


def _spaced(ticks: Sequence[tuple[float, str]], width: int, is_turned: bool) -> set[float]:
    """Return the places of the ticks whose labels fit side by side."""
    shown, taken = set(), -math.inf
    for x, text in ticks:
        half = (_LINE if is_turned else _DIGIT * len(text) + 4) / 2
        if x * width / 100 - half >= taken:
            shown.add(x)
            taken = x * width / 100 + half
    return shown
