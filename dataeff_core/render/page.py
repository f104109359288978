"""The leaderboard as one web page that loads nothing from outside."""

import math
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import groupby
from typing import Any

import jinja2

from dataeff_core.analysis.ranking import Board
from dataeff_core.analysis.tracks import Row
from dataeff_core.contract.suite import Published
from dataeff_core.render.board_table import board_table
from dataeff_core.render.charts import COLOURS, Chart, charts_of, style_numbers
from dataeff_core.render.export import commands_of
from dataeff_core.render.table import Table, Value
from dataeff_core.store.naming import point_text, spec_of

_VERSIONS = ("dataeff", "python", "numpy", "torch", "device", "date", "learner")


def as_page(boards: Sequence[Board], published: Sequence[Published]) -> str:
    assets = files(__package__) / "assets"
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((assets / "page.html.jinja").read_text("utf-8"))
    sections = [
        _section(list(group), published) for _, group in groupby(boards, lambda board: board.track.title)
    ]
    style, script = ((assets / name).read_text("utf-8") for name in ("page.css", "page.js"))
    return template.render(sections=sections, style=style, script=script)


def _section(boards: list[Board], published: Sequence[Published]) -> dict[str, Any]:
    charts = {board: [c for c in charts_of(board) if len(c.ticks) > 1] for board in boards}
    styles = style_numbers([chart for drawn in charts.values() for chart in drawn])
    return {
        "title": boards[0].track.title,
        "boards": [
            {
                "table": board_table(board),
                "charts": [_drawing(chart, styles) for chart in charts[board]],
                "published": _published_table(board, published),
            }
            for board in boards
        ],
        "origins": [_origin(standing.row) for standing in boards[0].standings],
    }


def _origin(row: Row) -> dict[str, Any]:
    provenances: list[Mapping[str, Any]] = [record["provenance"] for record in row.records]
    facts = {key: sorted({str(p[key]) for p in provenances if key in p}) for key in _VERSIONS}
    facts["plugins"] = sorted(
        {f"{k} {v or '(not installed)'}" for p in provenances for k, v in p["packages"].items()}
    )
    facts["learner's source"] = sorted({str(p["sources"].get("learner")) for p in provenances})
    facts["data"] = [row.records[0]["identity"]["fingerprint"]]
    return {"label": row.label, "commands": commands_of(row), "facts": {k: v for k, v in facts.items() if v}}


def _published_table(board: Board, published: Sequence[Published]) -> Table | None:
    sample = board.track.sample
    here = (sample["dataset"]["name"], str(spec_of(sample, "protocol")), board.metric, False)
    figures = [p for p in published if (p.dataset, p.protocol, p.metric, sample["pretrained"]) == here]
    if not figures:
        return None
    points = {point_text(p.point): "/".join(map(str, p.point.values())) or board.metric for p in figures}
    rows: dict[str, dict[str, Value]] = {}
    for p in figures:
        if p.mean is not None:
            spread = "" if p.spread is None else f" ±{100 * p.spread:.2f}"
            rows.setdefault(p.method, {})[point_text(p.point)] = Value(
                f"{100 * p.mean:.2f}{spread}", order=p.mean
            )
    cells = [[Value(label), *(row.get(point, Value("–")) for point in points)] for label, row in rows.items()]
    spread_kind = f" ± {figures[0].spread_kind}" if figures[0].spread else ""
    caption = f"{board.metric} (%){spread_kind}, from {'; '.join(dict.fromkeys(p.source for p in figures))}."
    notes = list(dict.fromkeys(f"{p.method}, {point_text(p.point)}: {p.note}" for p in figures if p.note))
    return Table("Published figures, not measured here", caption, ["learner", *points.values()], cells, notes)


def _drawing(chart: Chart, styles: dict[str, int]) -> dict[str, Any]:
    """Places as percentages of the plot, so that text keeps its size on any screen."""
    along = math.log if chart.log_x else float
    left, right = along(min(chart.ticks)), along(max(chart.ticks))
    values = [y for series in chart.series for y in series.y]
    span = max(values) - min(values) or 1.0
    step = next(
        m * 10.0**e
        for e in [math.floor(math.log10(span / 6))]
        for m in (1, 2, 5, 10)
        if m * 10.0**e >= span / 6
    )
    lowest, highest = math.floor(min(values) / step), math.floor(max(values) / step) + 1
    if chart.is_percent:
        highest = max(lowest + 1, min(highest, math.ceil(100 / step)))

    def x_of(x: float) -> float:
        return round(3 + 94 * (along(x) - left) / (right - left), 2)

    def y_of(y: float) -> float:
        return round(min(100, max(0, 100 * (highest - y / step) / (highest - lowest))), 2)

    drawn = []
    for series in chart.series:
        triples = list(zip(series.x, series.y, series.margin, strict=True))
        edge = [(x, y + m) for x, y, m in triples] + [(x, y - m) for x, y, m in reversed(triples)]
        number = styles[series.label]
        drawn.append(
            {
                "label": series.label,
                "colour": COLOURS[number % len(COLOURS)],
                "dashed": number >= len(COLOURS),
                "line": " ".join(f"{x_of(x)},{y_of(y)}" for x, y, _ in triples),
                "band": " ".join(f"{x_of(x)},{y_of(y)}" for x, y in edge),
                "dots": []
                if chart.is_trace
                else [(x_of(x), y_of(y), f"{chart.ticks[x]}: {y:.4g}") for x, y, _ in triples],
            }
        )
    return {
        "chart": chart,
        "series": drawn,
        "x_ticks": [(x_of(x), text) for x, text in chart.ticks.items()],
        "y_ticks": [(y_of(n * step), f"{n * step:.4g}") for n in range(lowest, highest + 1)],
    }
