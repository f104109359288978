"""A table for a terminal and for Markdown, and the choice of format. Names stay text in each."""

import re
import shutil
import textwrap
from collections.abc import Iterable

import attrs
from tabulate import tabulate

from dataeff_core.base import printable
from dataeff_reports.render.latex import as_latex
from dataeff_reports.render.table import Table, Value, column_groups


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
        lines = _grid(table, cells, header, "simple", [*range(table.keys), *columns]).splitlines()
        for number, heading in sorted(table.sections.items(), reverse=True):
            above = sum(max(text.count("\n") for text in row) + 1 for row in cells[:number])
            lines.insert(2 + above, f"\n{printable(heading)}:")
        return "\n".join(line.replace("\0", " ").rstrip() for line in lines)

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
    for number, heading in sorted(table.sections.items(), reverse=True):
        cells.insert(
            number,
            [f"*{escape_markdown(heading)}*" * (n == table.keys - 1) for n in range(len(table.header))],
        )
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
    """Join the tables into one document, which explains each mark where it first appears."""
    tables = list(tables)
    explained: set[str] = set()
    for number, table in enumerate(tables) if style != "latex" else ():  # there each table floats on its own
        tables[number] = attrs.evolve(table, legend=[line for line in table.legend if line not in explained])
        explained.update(table.legend)
    return ("\n\n\n" if style == "text" else "\n\n").join(map(RENDERERS[style], tables))
