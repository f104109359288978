"""A table for a terminal and for Markdown, and the choice of format. Names stay text in each."""

import re
import shutil
import textwrap
from collections.abc import Iterable

import attrs
from tabulate import tabulate

from dataeff_core.base.errors import printable
from dataeff_core.render.latex import as_latex
from dataeff_core.render.table import Table, Value, column_groups


def _grid(table: Table, cells: list[list[str]], header: list[str], style: str, columns: Iterable[int]) -> str:
    columns = list(columns)
    return tabulate(
        [[row[column] for column in columns] for row in cells],
        [header[column] for column in columns],
        style,
        disable_numparse=True,
        colalign=["left" if column < table.keys else "right" for column in columns] if cells else None,
    )


def as_text(table: Table) -> str:
    width = max(40, shutil.get_terminal_size((110, 24)).columns)
    count = len(table.header)
    has_marks = [any(row[column].marked for row in table.rows) for column in range(count)]

    def cell(value: Value, column: int) -> str:
        text = printable(value.text)
        if column < table.keys:
            return textwrap.fill(text, width - 32, subsequent_indent="  ", break_on_hyphens=False)
        # tabulate strips spaces, so a stand-in keeps the digits of unmarked cells in line.
        return text + ("*" if value.marked else "\0" if has_marks[column] else "")

    cells = [[cell(value, column) for column, value in enumerate(row)] for row in table.rows]
    header = list(map(printable, table.full_header))

    def draw(columns: list[int]) -> str:
        grid = _grid(table, cells, header, "simple", [*range(table.keys), *columns])
        return "\n".join(line.replace("\0", " ").rstrip() for line in grid.splitlines())

    parts = column_groups(table, lambda columns: max(map(len, draw(columns).splitlines())) <= width)
    above, below = (
        "\n".join(textwrap.fill(printable(line), width, break_on_hyphens=False) for line in lines if line)
        for lines in ([table.title, table.caption], [*table.notes, *table.legend])
    )
    return "\n\n".join(filter(None, [above, *(map(draw, parts) if cells else ()), below]))


def escape_markdown(text: str) -> str:
    # An underscore inside a word is no emphasis, and parameter names are full of them.
    text = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def as_markdown(table: Table) -> str:
    cells = [
        [f"**{escape_markdown(v.text)}**" if v.marked else escape_markdown(v.text) for v in row]
        for row in table.rows
    ]
    grid = _grid(
        table, cells, list(map(escape_markdown, table.full_header)), "pipe", range(len(table.header))
    )
    notes = "\n".join(f"- {escape_markdown(note)}" for note in [*table.notes, *table.legend])
    blocks = [
        f"### {escape_markdown(table.title)}",
        escape_markdown(table.caption),
        grid if cells else "",
        notes,
    ]
    return "\n\n".join(filter(None, blocks))


RENDERERS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}


def render(tables: Iterable[Table], style: str = "text") -> str:
    tables = list(tables)
    if style != "latex" and tables:  # there each table floats on its own
        legend = list(dict.fromkeys(line for table in tables for line in table.legend))
        tables = [attrs.evolve(table, legend=legend if table is tables[-1] else ()) for table in tables]
    return ("\n\n\n" if style == "text" else "\n\n").join(map(RENDERERS[style], tables))
