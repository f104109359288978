"""A table of text, and its forms for a terminal, Markdown and LaTeX. Names stay text in each."""

import re
import shutil
import textwrap
from collections.abc import Callable, Iterable

import attrs
from tabulate import tabulate


@attrs.frozen
class Value:
    """A cell. `order` sorts it on a web page."""

    text: str
    marked: bool = False
    order: float | None = None


@attrs.frozen
class Table:
    """The first `keys` columns name the row, and are repeated where a wide table is set in parts."""

    title: str
    caption: str
    header: list[str]
    rows: list[list[Value]]
    notes: list[str]
    keys: int = 1


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _grid(table: Table, cells: list[list[str]], header: list[str], style: str, columns: Iterable[int]) -> str:
    columns = list(columns)
    return tabulate(
        [[row[column] for column in columns] for row in cells],
        [header[column] for column in columns],
        style,
        disable_numparse=True,
        colalign=["left" if column < table.keys else "right" for column in columns] if cells else None,
    )


def _column_groups(table: Table, fits: Callable[[list[int]], bool]) -> list[list[int]]:
    """The columns after the keys, in as few groups as fit."""
    groups: list[list[int]] = [[]]
    for column in range(table.keys, len(table.header)):
        if groups[-1] and not fits([*groups[-1], column]):
            groups.append([])
        groups[-1].append(column)
    return groups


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
    header = list(map(printable, table.header))

    def draw(columns: list[int]) -> str:
        grid = _grid(table, cells, header, "simple", [*range(table.keys), *columns])
        return "\n".join(line.replace("\0", " ").rstrip() for line in grid.splitlines())

    parts = _column_groups(table, lambda columns: max(map(len, draw(columns).splitlines())) <= width)
    above, below = (
        "\n".join(textwrap.fill(printable(line), width, break_on_hyphens=False) for line in lines if line)
        for lines in ([table.title, table.caption], table.notes)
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
    grid = _grid(table, cells, list(map(escape_markdown, table.header)), "pipe", range(len(table.header)))
    notes = "\n".join(f"- {escape_markdown(note)}" for note in table.notes)
    blocks = [
        f"### {escape_markdown(table.title)}",
        escape_markdown(table.caption),
        grid if cells else "",
        notes,
    ]
    return "\n\n".join(filter(None, blocks))


_LATEX_LINE = 85
"""About the characters that fit across an article's page."""
_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
    }
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "≤": r"$\leq$", "×": r"$\times$", "·": r"$\cdot$", "–": r"\textendash{}", "§": r"\S{}"}
)


def as_latex(table: Table) -> str:
    def escape(text: str) -> str:
        return printable(text).translate(_LATEX).replace("--", "-{}-")

    def line(values: Iterable[Value]) -> str:
        return (
            " & ".join(rf"\textbf{{{escape(v.text)}}}" if v.marked else escape(v.text) for v in values)
            + r" \\"
        )

    grid = [list(map(Value, table.header)), *table.rows]

    def fits(columns: list[int]) -> bool:
        widths = (max(len(row[column].text) for row in grid) + 2 for column in [*range(table.keys), *columns])
        return sum(widths) <= _LATEX_LINE

    def tabular(columns: list[int]) -> str:
        header, *rows = (line([*row[: table.keys], *(row[column] for column in columns)]) for row in grid)
        opening = rf"\begin{{tabular}}{{{'l' * table.keys}{'r' * len(columns)}}}"
        return "\n".join([opening, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"])

    caption = escape(" ".join([table.title + ".", table.caption, *table.notes]))
    body = "\n\\par\\medskip\n".join(map(tabular, _column_groups(table, fits)))
    opening = [
        r"% \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption}}}",
    ]
    return "\n".join([*opening, r"\smallskip", body, r"\end{table}"])


RENDERERS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}


def render(tables: Iterable[Table], style: str = "text") -> str:
    return ("\n\n\n" if style == "text" else "\n\n").join(map(RENDERERS[style], tables))
