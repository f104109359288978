"""A table for a terminal: fitted to its width, with names that stay text."""

import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import attrs
from tabulate import tabulate

from dataeff_core.base import printable
from dataeff_reports.render.table import EMPTY, ReportTable, Value, name_lines

_NARROWEST_NAMES = 44
"""Names are wrapped to keep a table whole, but to no fewer characters than these."""
_NARROWEST_NAMES_IF_WHOLE = 24
_GAP = 2
"""The spaces between two columns."""
_NO_MARK = "\0"
"""tabulate strips spaces, so this keeps the digits of unmarked cells in line with those of marked ones."""


@attrs.frozen(eq=False)
class _Column:
    heading: str
    texts: Sequence[str]

    @classmethod
    def of(cls, heading: str, values: Sequence[Value]) -> "_Column":
        unmarked = _NO_MARK if any(value.marked for value in values) else ""
        texts = [printable(value.text) + ("*" if value.marked else unmarked) for value in values]
        return cls(printable(heading), texts)

    @property
    def width(self) -> int:
        return max(len(line) for text in (self.heading, *self.texts) for line in text.split("\n"))

    def wrapped(self, width: int) -> "_Column":
        def wrap(text: str) -> str:
            return text if len(text) <= width else "\n  ".join(name_lines(text, width - 2))

        return _Column(self.heading, list(map(wrap, self.texts)))


def _width_of(columns: Iterable[_Column]) -> int:
    return sum(column.width + _GAP for column in columns) - _GAP


def as_text(table: ReportTable) -> str:
    width = max(40, shutil.get_terminal_size((110, 24)).columns)

    def paragraph(lines: Iterable[str]) -> str:
        return "\n".join(
            textwrap.fill(printable(line), width, break_on_hyphens=False) for line in lines if line
        )

    grids = []
    shown: set[str] = set()
    left_out = []
    for start, end in pairwise([0, *table.breaks, len(table.rows)] if table.rows else []):
        columns = _columns(table, table.rows[start:end])
        keys, others = columns[: table.keys], columns[table.keys :]
        if table.whole_within:
            blocks = [_one_block(keys, others, table.spare, min(width, table.whole_within))]
        else:
            blocks = _blocks(keys, others, table.spare, width)
        sections = {row - start: text for row, text in table.sections.items() if start <= row < end}
        grids += [_grid(block, table.keys, sections) for block in blocks]
        headings = {column.heading for block in blocks for column in block}
        shown |= headings
        left_out += [column.heading for column in others if column.heading not in headings]

    legend = [*table.legend, *(text for heading, text in table.meanings.items() if heading in shown)]
    if left_out:
        legend.append(f"--format markdown has what does not fit: {', '.join(dict.fromkeys(left_out))}.")
    below = paragraph([*map(str, table.notes), " ".join(legend)])
    return "\n\n".join(filter(None, [paragraph([table.title, table.caption]), *grids, below]))


def _columns(table: ReportTable, rows: Sequence[Sequence[Value]]) -> list[_Column]:
    """Return the columns of some rows. In a table with breaks, these are only those that have a value."""
    columns = []
    for number, values in enumerate(zip(*rows, strict=True)):
        if number < table.keys or not table.breaks or any(value != EMPTY for value in values):
            columns.append(_Column.of(table.full_header[number], values))
    return columns


def _wrapped(keys: Sequence[_Column], others: Sequence[_Column], width: int, least: int) -> list[_Column]:
    """Wrap the columns that name the rows, so that the others fit beside them."""
    wrapped = list(keys)
    for number, key in enumerate(keys):
        room = width - _width_of([*wrapped, *others]) + key.width
        wrapped[number] = key.wrapped(min(max(room, least), width - 32))
    return wrapped


def _one_block(keys: list[_Column], others: list[_Column], spare: Sequence[str], width: int) -> list[_Column]:
    """Fit the columns into the width: leave out spare ones, then wrap names, then leave out the last ones."""
    for heading in spare:
        if _width_of([*keys, *others]) > width:
            others = [column for column in others if column.heading != heading]
    keys = _wrapped(keys, others, width, least=_NARROWEST_NAMES_IF_WHOLE)
    while len(others) > 1 and _width_of([*keys, *others]) > width:
        others = others[:-1]
    return [*keys, *others]


def _blocks(
    keys: list[_Column], others: list[_Column], spare: Sequence[str], width: int
) -> list[list[_Column]]:
    """Return as few blocks as fit the width, each with the rows' names. Spare columns alone make none."""
    keys = _wrapped(keys, others, width, least=_NARROWEST_NAMES)
    groups: list[list[_Column]] = [[]]
    for column in others:
        if groups[-1] and _width_of([*keys, *groups[-1], column]) > width:
            groups.append([])
        groups[-1].append(column)
    if len(groups) > 1 and all(column.heading in spare for column in groups[-1]):
        groups.pop()
    return [[*keys, *group] for group in groups]


def _grid(columns: Sequence[_Column], n_keys: int, sections: Mapping[int, str]) -> str:
    rows = list(zip(*(column.texts for column in columns), strict=True))
    alignment = ["left"] * n_keys + ["right"] * (len(columns) - n_keys)
    # The headings go in as a row, since tabulate would widen each by two spaces.
    headings = [column.heading for column in columns]
    grid = tabulate([headings, *rows], disable_numparse=True, colalign=alignment)
    rule, header, *lines, _ = grid.splitlines()
    heights = [max(text.count("\n") for text in row) + 1 for row in rows]
    for number, heading in sorted(sections.items(), reverse=True):
        blank_line = "\n" if number else ""
        lines.insert(sum(heights[:number]), f"{blank_line}{printable(heading)}:")
    return "\n".join(line.replace(_NO_MARK, " ").rstrip() for line in [header, rule, *lines])
