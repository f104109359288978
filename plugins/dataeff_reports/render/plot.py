"""Draws charts into a PNG, SVG or PDF file."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dataeff_core import InputError
from dataeff_core.base import printable
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.charts import Chart, charts_of
from dataeff_reports.render.looks import look_of, style_numbers

_MOST_PANELS = 30
_METADATA = {".png": None, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# Names are text, never formulas; the same results give the same bytes; and publishers refuse Type 3 fonts.
_STYLE = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "dataeff",
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class _Figure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Save in dataeff's style, since Matplotlib chooses the type of font only when it saves."""
        with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
            super().savefig(*arguments, **options)


def save_plot(boards: Sequence[Board], path: Path) -> Figure:
    return draw_charts([chart for board in boards for chart in charts_of(board)], path)


def draw_charts(charts: Sequence[Chart], path: Path | None = None) -> Figure:
    """Draw a panel for each chart, with one legend for all, and save the figure if there is a path."""
    if path and path.suffix.lower() not in _METADATA:
        raise InputError(f"Cannot tell a picture's format from {path.name!r}. End it in .png, .svg or .pdf.")
    if not 0 < len(charts) <= _MOST_PANELS:
        raise InputError(
            f"These results make {len(charts)} panels; a plot takes 1 to {_MOST_PANELS}. Filter them."
        )
    columns = len(charts) if len(charts) < 3 else 2 if len(charts) == 4 else 3
    rows, styles = math.ceil(len(charts) / columns), style_numbers(charts)
    labels = {series.label: textwrap.wrap(printable(series.label), 32) for c in charts for series in c.series}
    height = max(4.4 * rows, 0.5 + sum(0.08 + 0.16 * len(lines) for lines in labels.values()))
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = _Figure(figsize=(3 + 6 * columns, height), layout="constrained")
        lines: dict[str, Line2D] = {}
        for number, chart in enumerate(charts, 1):
            lines |= _draw(axes := figure.add_subplot(rows, columns, number), chart, styles)
        shown = list(lines.values()), ["x"] * len(lines)
        legend = (
            figure.legend(*shown, loc="outside right center", frameon=False, handlelength=3.2)
            if len(charts) > 1
            else axes.legend(
                *shown, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=3.2
            )
        )
        for text, label in zip(legend.get_texts(), lines, strict=True):
            text.set_text("\n".join(labels[label]))  # legend() would hide one that starts with an underscore
    if path:
        figure.savefig(path, dpi=130, metadata=_METADATA[path.suffix.lower()])
    return figure


def _draw(axes: Axes, chart: Chart, styles: dict[str, int]) -> dict[str, Line2D]:
    lines = {}
    for index, series in enumerate(chart.series):
        look, x = look_of(series, styles), np.array(series.x) + chart.shift(index)
        dashes = ("-", "--", ":", "-.")[styles[series.method] % 4] if chart.is_trace else look.dashes
        [lines[series.label]] = axes.plot(
            x,
            series.y,
            linestyle=dashes if chart.joined else "none",
            color=look.colour,
            marker="" if chart.is_trace else look.marker,
            markersize=5.5,
            markerfacecolor="white" if look.is_hollow else look.colour,
        )
        if chart.joined:
            axes.fill_between(x, series.low, series.high, color=look.colour, alpha=0.16, linewidth=0)
        else:
            axes.vlines(x, series.low, series.high, color=look.colour, linewidth=1)
    if chart.log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
    if not chart.joined:
        axes.set_xlim(-0.5, len(chart.ticks) - 0.5)
        for place in list(chart.ticks)[1::2]:
            axes.axvspan(place - 0.5, place + 0.5, color="black", alpha=0.05, linewidth=0)
    if chart.is_percent:
        axes.set_ylim(max(axes.get_ylim()[0], 0), min(axes.get_ylim()[1], 100.5))
    axes.set_xticks(
        list(chart.ticks), list(chart.ticks.values()), rotation=60 if len(chart.ticks) > 10 else 0
    )
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.set_title(textwrap.fill(printable(chart.title), 64), loc="left", fontsize=11)
    axes.grid(axis="both" if chart.joined else "y", alpha=0.25)
    return lines
