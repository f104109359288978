"""Draws charts into a PNG, SVG or PDF file."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dataeff_core import InputError
from dataeff_core.base import printable
from dataeff_core.store import write_output
from dataeff_reports.render.charts import Chart, Series
from dataeff_reports.render.line_styles import line_style, style_numbers_of
from dataeff_reports.render.table import name_lines

_MOST_PANELS = 30
_LOWEST_SHOWN = -105
_METADATA = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Names are text, never formulas; the same results give the same bytes; and publishers refuse Type 3 fonts.
_STYLE = {
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "dataeff",
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_TRACE_DASHES = ("-", "--", ":", "-.")


class _Figure(Figure):
    def savefig(self, *arguments: Any, **options: Any) -> None:
        """Save in dataeff's style, since Matplotlib chooses the type of font only when it saves."""
        with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
            super().savefig(*arguments, **options)


def draw_charts(charts: Sequence[Chart], path: Path | None = None) -> Figure:
    """Draw a panel for each chart, with one legend for all, and save the figure if there is a path."""
    format = path.suffix.lower().removeprefix(".") if path else "png"
    if path and format not in _METADATA:
        raise InputError(f"Cannot tell a picture's format from {path.name!r}. End it in .png, .svg or .pdf.")
    if not 0 < len(charts) <= _MOST_PANELS:
        raise InputError(
            f"These results make {len(charts)} panels; a plot takes 1 to {_MOST_PANELS}. Filter them."
        )
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = _figure(charts)
    if path:
        content = io.BytesIO()
        figure.savefig(content, format=format, dpi=130, metadata=_METADATA[format])
        write_output(path, content.getvalue())
    return figure


def _figure(charts: Sequence[Chart]) -> Figure:
    n_columns = 2 if len(charts) == 4 else min(len(charts), 3)
    n_rows = math.ceil(len(charts) / n_columns)
    width = 3 + 6 * n_columns
    labels = {s.label: name_lines(printable(s.label), 40) for chart in charts for s in chart.series}
    notes = dict.fromkeys(note for chart in charts for note in chart.notes)
    footnote = [line for note in notes for line in textwrap.wrap(printable(note), 14 * (width - 3))]
    legend_height = 0.5 + sum(0.08 + 0.16 * len(lines) for lines in labels.values())
    height = max(4.4 * n_rows, legend_height) + 0.15 * len(footnote)

    figure = _Figure(figsize=(width, height), layout="constrained")
    style_numbers = style_numbers_of(charts)
    lines: dict[str, Line2D] = {}
    for number, chart in enumerate(charts, 1):
        axes = figure.add_subplot(n_rows, n_columns, number)
        for index, series in enumerate(chart.series):
            lines[series.label] = _draw_series(axes, chart, series, chart.shift(index), style_numbers)
        _label_axes(axes, chart)
    # legend() would hide a label that starts with an underscore, so the labels are set afterwards.
    options: dict[str, Any] = {"handles": list(lines.values()), "labels": ["x"] * len(lines)}
    options |= {"frameon": False, "handlelength": 3.2}
    if len(charts) > 1:
        legend = figure.legend(loc="outside right center", **options)
    else:
        legend = axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), **options)
    for text, label in zip(legend.get_texts(), lines, strict=True):
        text.set_text("\n".join(labels[label]))
    if footnote:
        figure.supxlabel("\n".join(footnote), x=0.01, horizontalalignment="left", fontsize=8)
    return figure


def _draw_series(
    axes: Axes, chart: Chart, series: Series, shift: float, numbers: Mapping[str, int]
) -> Line2D:
    style = line_style(series, numbers)
    dashes = _TRACE_DASHES[numbers[series.method] % len(_TRACE_DASHES)] if chart.is_trace else style.dashes
    # A gap keeps the line from joining the dots that stand apart.
    xs = [x for dot in series.apart for x in (dot.x + shift, math.nan)] + [dot.x for dot in series.line]
    ys = [y for dot in series.apart for y in (dot.y, math.nan)] + [dot.y for dot in series.line]
    [line] = axes.plot(
        xs,
        ys,
        linestyle=dashes if series.line else "none",
        color=style.colour,
        marker="" if chart.is_trace else style.marker,
        markersize=5.5,
        markerfacecolor="white" if style.is_hollow else style.colour,
    )
    if series.line:
        x, low, high = np.array([(dot.x, dot.low, dot.high) for dot in series.line]).T
        axes.fill_between(x, low, high, color=style.colour, alpha=0.16, linewidth=0)
    if series.apart:
        x, low, high = np.array([(dot.x, dot.low, dot.high) for dot in series.apart]).T
        axes.vlines(x + shift, low, high, color=style.colour, linewidth=1)
    return line


def _lowest_percent(chart: Chart) -> float:
    """Return how far down an axis in percent may reach. R² can be negative, and one wild fit far below 0."""
    dots = [dot for series in chart.series for dot in series.dots]
    if all(dot.low >= 0 for dot in dots):
        return 0
    return _LOWEST_SHOWN if any(dot.y > 0 for dot in dots) else -math.inf


def _label_axes(axes: Axes, chart: Chart) -> None:
    if chart.log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
    if chart.has_categories:
        axes.set_xlim(-0.5, len(chart.ticks) - 0.5)
        for place in list(chart.ticks)[1::2]:
            axes.axvspan(place - 0.5, place + 0.5, color="black", alpha=0.05, linewidth=0)
    if chart.is_percent:
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, _lowest_percent(chart)), min(top, 100.5))
    rotation = 60 if len(chart.ticks) > 10 else 0
    axes.set_xticks(list(chart.ticks), list(chart.ticks.values()), rotation=rotation)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.set_title(textwrap.fill(printable(chart.title), 64), loc="left", fontsize=11)
    axes.grid(axis="y" if chart.has_categories else "both", alpha=0.25)
