"""A table for a paper. Names stay text."""

from collections.abc import Iterable

from dataeff_core.base.text import printable
from dataeff_core.render.table import Table, Value, column_groups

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
    | {
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "×": r"$\times$",
        "·": r"$\cdot$",
        "–": r"\textendash{}",
        "§": r"\S{}",
        "ε": r"$\varepsilon$",
    }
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

    caption = escape(" ".join([table.title + ".", table.caption, *table.notes, *table.legend]))
    body = "\n\\par\\medskip\n".join(map(tabular, column_groups(table, fits)))
    opening = [
        r"% \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption}}}",
    ]
    return "\n".join([*opening, r"\smallskip", body, r"\end{table}"])
