"""A table for Markdown, in which names stay text, and the choice of format."""

import re
from collections.abc import Iterable

import attrs
from tabulate import tabulate

from dataeff_core.base import printable
from dataeff_reports.render.latex import as_latex
from dataeff_reports.render.table import ReportTable, Value
from dataeff_reports.render.terminal import as_text


def escape_markdown(text: str) -> str:
    # An underscore inside a word is no emphasis, and parameter names are full of them.
    text = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def markdown_grid(table: ReportTable) -> str:
    """Return a table's header and rows alone."""

    def cell(value: Value) -> str:
        text = escape_markdown(value.text)
        return f"**{text}**" if value.marked else text

    rows = [list(map(cell, row)) for row in table.rows]
    for number, heading in sorted(table.sections.items(), reverse=True):
        rows.insert(number, [""] * len(table.header))
        rows[number][table.keys - 1] = f"*{escape_markdown(heading)}*"
    header = list(map(escape_markdown, table.full_header))
    alignment = ["left"] * table.keys + ["right"] * (len(header) - table.keys)
    return tabulate(rows, header, "pipe", disable_numparse=True, colalign=alignment if rows else None)


def as_markdown(table: ReportTable) -> str:
    blocks = [
        f"### {escape_markdown(table.title)}",
        escape_markdown(table.caption),
        markdown_grid(table) if table.rows else "",
        "\n".join(f"- {escape_markdown(line)}" for line in table.lines_below),
    ]
    return "\n\n".join(filter(None, blocks))


RENDERERS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}


def render(tables: Iterable[ReportTable], style: str = "text") -> str:
    """Join the tables into one document, which explains each term where it first appears."""
    parts = []
    explained: set[str] = set()
    for table in tables:
        legend = [line for line in table.legend if line not in explained]
        parts.append(RENDERERS[style](attrs.evolve(table, legend=legend)))
        if style != "latex":  # there each table floats on its own
            explained.update(legend)
    return ("\n\n\n" if style == "text" else "\n\n").join(parts)
