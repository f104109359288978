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

from dataeff_core.analysis.ranking import Board
from dataeff_core.base.errors import InputError, printable
from dataeff_core.render.charts import Chart, charts_of
from dataeff_core.render.looks import look_of, style_numbers

_MOST_PANELS = 30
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
        """Matplotlib chooses the type of font only now, also when an author saves the figure again."""
        with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
            super().savefig(*arguments, **options)


def save_plot(boards: Sequence[Board], path: Path) -> Figure:
    kind = path.suffix.lower()
    if kind not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot tell a picture's format from {path.name!r}. End it in .png, .svg or .pdf.")
    figure = figure_of(boards)
    figure.savefig(path, dpi=130, metadata={".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(kind))
    return figure


def figure_of(boards: Sequence[Board]) -> Figure:
    charts = [chart for board in boards for chart in charts_of(board)]
    if not 0 < len(charts) <= _MOST_PANELS:
        raise InputError(
            f"These results make {len(charts)} panels; a plot takes 1 to {_MOST_PANELS}. Filter them."
        )
    columns = 1 if len(charts) < 4 else 2
    rows, styles = math.ceil(len(charts) / columns), style_numbers(charts)
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = _Figure(figsize=(9 * columns, 4.4 * rows), layout="constrained")
        for number, chart in enumerate(charts, 1):
            _draw(figure.add_subplot(rows, columns, number), chart, styles)
    return figure


def _draw(axes: Axes, chart: Chart, styles: dict[str, int]) -> None:
    handles = []
    for index, series in enumerate(chart.series):
        look, x = look_of(series, styles), np.array(series.x) + chart.shift(index)
        dashes = ("-", "--", ":", "-.")[index % 4] if chart.is_trace else look.dashes
        handles += axes.plot(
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
    axes.set_title(textwrap.fill(printable(chart.title), 70), loc="left", fontsize=11)
    axes.grid(axis="both" if chart.joined else "y", alpha=0.25)
    labels = [textwrap.fill(printable(series.label), 32) for series in chart.series]
    legend = axes.legend(
        handles,
        ["x"] * len(labels),
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        handlelength=3.2,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # set afterwards, since legend() hides a label that starts with an underscore
