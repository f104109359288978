"""A table for a terminal and for Markdown, and the choice of format. Names stay text in each."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence

import attrs
from tabulate import tabulate

from dataeff_core.base import printable
from dataeff_reports.render.latex import as_latex
from dataeff_reports.render.table import ReportTable, Value, name_lines

_NARROWEST_NAMES = 44
"""Names are wrapped to keep a table whole, but to no fewer characters than these."""
_GAP = 2
"""The spaces between two columns. tabulate also adds as many to each heading."""
_NO_MARK = "\0"
"""tabulate strips spaces, so this keeps the digits of unmarked cells in line with those of marked ones."""


def _grid(
    table: ReportTable, header: list[str], rows: list[list[str]], style: str, columns: Sequence[int]
) -> str:
    alignment = ["left" if column < table.keys else "right" for column in columns]
    return tabulate(
        [[row[column] for column in columns] for row in rows],
        [header[column] for column in columns],
        style,
        disable_numparse=True,
        colalign=alignment if rows else None,
    )


def as_text(table: ReportTable) -> str:
    width = max(40, shutil.get_terminal_size((110, 24)).columns)

    def paragraph(lines: Iterable[str]) -> str:
        return "\n".join(
            textwrap.fill(printable(line), width, break_on_hyphens=False) for line in lines if line
        )

    parts = _text_parts(table, width) if table.rows else []
    return "\n\n".join(
        filter(None, [paragraph([table.title, table.caption]), *parts, paragraph(table.lines_below)])
    )


def _text_parts(table: ReportTable, width: int) -> list[str]:
    """Return the table in as few parts as fit the width. Each repeats the columns that name the rows."""
    header = list(map(printable, table.full_header))
    columns = list(map(_marked_texts, zip(*table.rows, strict=True)))

    def width_of(column: int) -> int:
        lines = (line for text in columns[column] for line in text.splitlines())
        return max([len(header[column]) + _GAP, *map(len, lines)]) + _GAP

    keys = list(range(table.keys))
    for key in keys:
        room = width - sum(width_of(column) for column in range(len(header)) if column != key)
        name_width = min(max(room, _NARROWEST_NAMES), width - 32)
        if width_of(key) - _GAP > name_width:
            columns[key] = ["\n  ".join(name_lines(text, name_width - 2)) for text in columns[key]]
    groups = [list(keys)]
    for column in range(table.keys, len(header)):
        if groups[-1] != keys and sum(map(width_of, [*groups[-1], column])) - _GAP > width:
            groups.append(list(keys))
        groups[-1].append(column)

    rows = list(map(list, zip(*columns, strict=True)))
    heights = [max(text.count("\n") for text in row) + 1 for row in rows]
    parts = []
    for group in groups:
        lines = _grid(table, header, rows, "simple", group).splitlines()
        for number, heading in sorted(table.sections.items(), reverse=True):
            blank_line = "\n" if number else ""
            lines.insert(2 + sum(heights[:number]), f"{blank_line}{printable(heading)}:")
        parts.append("\n".join(line.replace(_NO_MARK, " ").rstrip() for line in lines))
    return parts


def _marked_texts(column: Sequence[Value]) -> list[str]:
    unmarked = _NO_MARK if any(value.marked for value in column) else ""
    return [printable(value.text) + ("*" if value.marked else unmarked) for value in column]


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
    return _grid(table, list(map(escape_markdown, table.full_header)), rows, "pipe", range(len(table.header)))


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
    """Join the tables into one document, which explains each mark where it first appears."""
    parts = []
    explained: set[str] = set()
    for table in tables:
        legend = [line for line in table.legend if line not in explained]
        parts.append(RENDERERS[style](attrs.evolve(table, legend=legend)))
        if style != "latex":  # there each table floats on its own
            explained.update(legend)
    return ("\n\n\n" if style == "text" else "\n\n").join(parts)
