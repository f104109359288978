"""A table for a paper. Names stay text."""

from itertools import groupby

from dataeff_core.base import printable
from dataeff_reports.render.table import Table, Value

_LATEX_LINE = 85
"""About the characters that fit across an article's page. Past it, intervals go below their means."""
_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi _ pi rho _ sigma tau"
_PREAMBLE = r"% \usepackage{booktabs, graphicx}"
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"$\sim$",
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
        "†": r"\dag{}",
    }
    | {chr(0x3B1 + place): f"$\\{name}$" for place, name in enumerate(_GREEK.split()) if name != "_"}
)


def as_latex(table: Table) -> str:
    def escape(text: str) -> str:
        return printable(text).translate(_LATEX).replace("--", "-{}-")

    grid = [list(map(Value, table.header)), *table.rows]
    is_wide = (
        sum(max(len(value.text) for value in column) + 2 for column in zip(*grid, strict=True)) > _LATEX_LINE
    )

    def cell(value: Value) -> str:
        text, below = map(escape, value.in_two_lines() if is_wide else (value.text, ""))
        text = rf"\textbf{{{text}}}" if value.marked else text
        stacked = rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}\\[-2pt]\scriptsize {below}\end{{tabular}}"
        return stacked if below else text

    end = r" \\ \addlinespace[2pt]" if is_wide else r" \\"
    header, *rows = (" & ".join(map(cell, values)) + end for values in grid)
    for number, heading in sorted(table.sections.items(), reverse=True):
        rows.insert(
            number, rf"\midrule\multicolumn{{{len(table.header)}}}{{l}}{{\emph{{{escape(heading)}}}}} \\"
        )
    columns = "l" * table.keys + "r" * (len(table.header) - table.keys)
    notes = escape(" ".join([*table.notes, *table.legend]))
    lines = [
        _PREAMBLE,
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        r"\providecommand{\resizebox}[3]{#3}% without graphicx, a wide table is not shrunk",
        rf"\caption{{{escape(f'{table.title}. {table.caption}')}}}",
        table.label and rf"\label{{{table.label}}}",
        r"\smallskip",
        _FIT,
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        *_group_lines([escape(group) for group in table.groups]),
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        notes and rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {notes}}}",
        r"\end{table}",
    ]
    return "\n".join(filter(None, lines))


def _group_lines(groups: list[str]) -> list[str]:
    """Return the line of headings that span several columns, and the rules below them."""
    cells, rules, end = [], [], 0
    for name, run in groupby(groups):
        start, end = end + 1, end + len(list(run))
        cells.append(rf"\multicolumn{{{end - start + 1}}}{{c}}{{{name}}}")
        rules += [rf"\cmidrule(lr){{{start}-{end}}}"] if name else []
    return [" & ".join(cells) + r" \\", "".join(rules)] if groups else []
