"""A table for a paper. Names stay text."""

from collections.abc import Sequence
from itertools import groupby

from dataeff_core.base import printable
from dataeff_reports.boards.notes import Note
from dataeff_reports.render.table import ReportTable, Value

_LINE_WIDTH = 85
"""About the characters that fit across an article's page. Past it, intervals go below their means."""
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi _ pi rho _ sigma tau"
"""The letters from alpha on, in the order of Unicode. LaTeX has no command for two of them."""
_ESCAPES = str.maketrans(
    {
        **{char: "\\" + char for char in "&%$#_{}"},
        **{char: "{" + char + "}" for char in "[]*"},
        **{chr(0x3B1 + place): f"$\\{name}$" for place, name in enumerate(_GREEK.split()) if name != "_"},
        "\\": r"\textbackslash{}",
        "~": r"$\sim$",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "×": r"$\times$",
        "·": r"$\cdot$",
        "–": r"\textendash{}",
        "§": r"\S{}",
        "†": r"\dag{}",
        "²": r"\textsuperscript{2}",
    }
)


def _escape(text: str) -> str:
    return printable(text).translate(_ESCAPES).replace("--", "-{}-")


def as_latex(table: ReportTable) -> str:
    grid = [list(map(Value, table.header)), *table.rows]
    width = sum(max(len(value.text) for value in column) + 2 for column in zip(*grid, strict=True))
    is_wide = width > _LINE_WIDTH
    row_end = r" \\ \addlinespace[2pt]" if is_wide else r" \\"
    header, *rows = (" & ".join(_cell(value, is_wide) for value in values) + row_end for values in grid)
    for number, heading in sorted(table.sections.items(), reverse=True):
        rule = r"\midrule" if number else ""
        rows.insert(
            number, rf"{rule}\multicolumn{{{len(table.header)}}}{{l}}{{\emph{{{_escape(heading)}}}}} \\"
        )
    alignment = "l" * table.keys + "r" * (len(table.header) - table.keys)
    # A paper's readers have no use for advice on the command line.
    notes = [note.text if isinstance(note, Note) else note for note in table.notes]
    below = _escape(" ".join([table.verdict, *notes, *table.legend]).strip())
    lines = [
        r"% \usepackage{booktabs, graphicx}",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        r"\providecommand{\resizebox}[3]{#3}% without graphicx, a wide table is not shrunk",
        rf"\caption{{{_escape(f'{table.title}. {table.caption}')}}}",
        rf"\label{{{table.label}}}" if table.label else "",
        r"\smallskip",
        _SHRUNK_TO_FIT,
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        *_group_lines(table.groups),
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize {below}}}" if below else "",
        r"\end{table}",
    ]
    return "\n".join(filter(None, lines))


def _cell(value: Value, is_wide: bool) -> str:
    text, below = map(_escape, value.in_two_lines() if is_wide else (value.text, ""))
    if value.marked:
        text = rf"\textbf{{{text}}}"
    if not below:
        return text
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}\\[-2pt]\scriptsize {below}\end{{tabular}}"


def _group_lines(groups: Sequence[str]) -> list[str]:
    """Return the line of headings that span several columns, and the rules below them."""
    cells = []
    rules = []
    first = 1
    for name, columns in groupby(groups):
        count = len(list(columns))
        cells.append(rf"\multicolumn{{{count}}}{{c}}{{{_escape(name)}}}")
        if name:
            rules.append(rf"\cmidrule(lr){{{first}-{first + count - 1}}}")
        first += count
    return [" & ".join(cells) + r" \\", "".join(rules)] if groups else []
