"""Lays a chart out for the web page, in percentages, so that text keeps its size on any screen."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dataeff_reports.render.charts import Chart, Dot
from dataeff_reports.render.line_styles import line_style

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
# In pixels.
_PLOT_WIDTH_ON_PHONES = 240
_PLOT_WIDTH_ELSEWHERE = 560
_DIGIT_WIDTH = 8
_LINE_HEIGHT = 12


def drawing_of(chart: Chart, style_numbers: Mapping[str, int]) -> dict[str, Any]:
    along = math.log if chart.log_x else float
    room = 0.4 if chart.has_categories else 0
    left = along(min(chart.ticks)) - room
    right = along(max(chart.ticks)) + room
    step, lowest, highest = _y_axis(
        [dot.y for series in chart.series for dot in series.dots], chart.is_percent
    )

    def x_of(x: float) -> float:
        return round(3 + 94 * (along(x) - left) / (right - left), 2)

    def y_of(y: float) -> float:
        return round(100 * (highest - y / step) / (highest - lowest), 2)

    def placed(dot: Dot, shift: float) -> Dot:
        return attrs.evolve(dot, x=x_of(dot.x + shift), y=y_of(dot.y), low=y_of(dot.low), high=y_of(dot.high))

    drawn = []
    for index, series in enumerate(chart.series):
        style = line_style(series, style_numbers)
        line = [placed(dot, chart.shift(index)) for dot in series.line]
        apart = [placed(dot, chart.shift(index)) for dot in series.apart]
        band = [*(f"{dot.x},{dot.high}" for dot in line), *(f"{dot.x},{dot.low}" for dot in reversed(line))]
        drawn.append(
            {
                "label": series.label,
                "style": style,
                "is_off": series.is_minor,
                "shape": "" if chart.is_trace else _SHAPES[style.marker],
                "dashes": _DASHES[style.dashes],
                "line": " ".join(f"{dot.x},{dot.y}" for dot in line),
                "band": " ".join(band),
                "whiskers": "".join(f"M{dot.x} {dot.low}V{dot.high}" for dot in apart),
                "dots": [dot for dot in (*apart, *line) if dot.reading],
            }
        )
    ticks = sorted((x_of(x), text) for x, text in chart.ticks.items())
    is_turned = chart.has_categories and len(ticks) > 3
    on_phones = _ticks_that_fit(ticks, _PLOT_WIDTH_ON_PHONES, is_turned)
    elsewhere = _ticks_that_fit(ticks, _PLOT_WIDTH_ELSEWHERE, is_turned)
    return {
        "chart": chart,
        "series": drawn,
        "is_turned": is_turned,
        "x_ticks": [(x, text, x in on_phones, x in elsewhere) for x, text in ticks],
        "y_ticks": [(y_of(n * step), f"{n * step:.4g}") for n in range(lowest, highest + 1)],
    }


def _y_axis(values: Sequence[float], is_percent: bool) -> tuple[float, int, int]:
    """Return a round step for the axis, and the first and the last of its multiples."""
    least_step = (max(values) - min(values) or 1.0) / 6
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next((digit * power for digit in (1, 2, 5) if digit * power >= least_step), 10 * power)
    lowest = math.floor(min(values) / step)
    highest = math.floor(max(values) / step) + 1
    if is_percent:
        highest = min(highest, math.ceil(100 / step))
    return step, min(lowest, highest - 1), highest


def _ticks_that_fit(ticks: Sequence[tuple[float, str]], width: int, is_turned: bool) -> set[float]:
    """Return the places of the ticks whose labels fit side by side."""
    shown = set()
    taken_until = -math.inf
    for x, text in ticks:
        centre = x * width / 100
        half_width = (_LINE_HEIGHT if is_turned else _DIGIT_WIDTH * len(text) + 4) / 2
        if centre - half_width >= taken_until:
            shown.add(x)
            taken_until = centre + half_width
    return shown
