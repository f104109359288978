"""A table for a terminal: fitted to its width, with names that stay text."""

import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np
from tabulate import tabulate

from dataeff_core.base import printable
from dataeff_reports.render.table import ReportTable, Value, name_lines

_WIDTH = 100
_ROOMY_NAMES = 36
"""Longer names are wrapped before a column gives way to them."""
_NARROWEST_NAMES = 18
_NARROWEST_HEADINGS = 8
_LONGEST_WORD = 16
"""A longer word of a heading is broken."""
_GAP = 2
"""The spaces between two columns."""
_NO_MARK = "\0"
"""tabulate strips spaces, so this keeps the digits of unmarked cells in line with those of marked ones."""


@attrs.frozen(eq=False)
class _Column:
    name: str
    """Its heading in the table that it comes from."""
    heading: str
    values: Sequence[Value]

    @property
    def texts(self) -> list[str]:
        unmarked = _NO_MARK if any(value.marked for value in self.values) else ""
        return [value.text + ("*" if value.marked else unmarked) for value in self.values]

    @property
    def width(self) -> int:
        return max(len(line) for text in (self.heading, *self.texts) for line in text.split("\n"))

    def wrapped(self, width: int) -> "_Column":
        def wrap(text: str) -> str:
            return text if len(text) <= width else "\n  ".join(name_lines(text, width - 2))

        return attrs.evolve(self, values=[Value(wrap(value.text)) for value in self.values])

    def with_wrapped_heading(self) -> "_Column":
        width = max(_NARROWEST_HEADINGS, *map(len, self.texts))
        lines = []
        for line in textwrap.wrap(self.heading, width, break_long_words=False, break_on_hyphens=False):
            lines += name_lines(line, max(width, _LONGEST_WORD))
        return attrs.evolve(self, heading="\n".join(lines))

    def without_intervals(self) -> "_Column":
        return attrs.evolve(self, values=[attrs.evolve(v, text=v.in_two_lines()[0]) for v in self.values])


def _width_of(columns: Iterable[_Column]) -> int:
    return sum(column.width + _GAP for column in columns) - _GAP


def as_text(table: ReportTable) -> str:
    """Return the table within the terminal's width. A pipe, and a table that is kept whole, get 100."""
    width = max(40, shutil.get_terminal_size((_WIDTH, 24)).columns)
    if table.is_whole:
        width = min(width, _WIDTH)

    def paragraph(lines: Iterable[str]) -> str:
        return "\n".join(
            textwrap.fill(printable(line), width, break_on_hyphens=False) for line in lines if line
        )

    columns = _columns(table)
    keys, others = columns[: table.keys], columns[table.keys :]
    caption = table.caption
    if table.is_whole:
        groups = [_shortened(keys, others, table, width)]
        shown = {column.name for column in groups[0]}
        if any(column.name not in shown and column.name not in table.spare for column in others):
            caption += " --format markdown has the columns that do not fit."
    else:
        groups = _in_parts(keys, others, width)
    sections = {number: paragraph([f"{heading}:"]) for number, heading in table.sections.items()}
    grids = [_grid([*_wrapped(keys, group, width), *group], table.keys, sections) for group in groups if keys]
    return "\n\n".join(
        filter(None, [paragraph([table.title, caption]), *grids, paragraph(table.lines_below)])
    )


def _columns(table: ReportTable) -> list[_Column]:
    columns = []
    for heading, values in zip(table.full_header, zip(*table.rows, strict=True), strict=False):
        inert = [attrs.evolve(value, text=printable(value.text)) for value in values]
        columns.append(_Column(heading, printable(heading), inert))
    return columns


def _fits(keys: Sequence[_Column], others: Sequence[_Column], width: int, names: int) -> bool:
    """Return whether the columns fit beside the rows' names, if those are wrapped to this many characters."""
    return sum(min(key.width, names) + _GAP for key in keys) + _width_of(others) <= width


def _wrapped(keys: Sequence[_Column], others: Sequence[_Column], width: int) -> list[_Column]:
    """Wrap the columns that name the rows, the widest first, so that the others fit beside them."""
    names = max(key.width for key in keys)
    while names > _NARROWEST_HEADINGS and not _fits(keys, others, width, names):
        names -= 1
    return [key.wrapped(names) for key in keys]


def _shortened(keys: list[_Column], others: list[_Column], table: ReportTable, width: int) -> list[_Column]:
    """Return the columns that fit. Spare ones give way first, then a series' intervals, then some of it."""
    if _fits(keys, others, width, _ROOMY_NAMES):
        return others
    others = [column.with_wrapped_heading() for column in others]
    needed = [column for column in others if column.name not in table.spare]
    if not _fits(keys, needed, width, _ROOMY_NAMES):
        others = [column.without_intervals() if column.name in table.series else column for column in others]
    for name in table.spare:
        if not _fits(keys, others, width, _ROOMY_NAMES):
            others = [column for column in others if column.name != name]

    series = [column for column in others if column.name in table.series]
    fewer = others
    for count in range(len(series) - 1, 1, -1):
        if not _fits(keys, fewer, width, _NARROWEST_NAMES):
            kept = [series[place] for place in np.linspace(0, len(series) - 1, count).round().astype(int)]
            fewer = [column for column in others if column in kept or column not in series]
    while len(fewer) > 1 and not _fits(keys, fewer, width, _NARROWEST_NAMES):
        fewer = fewer[:-1]
    return fewer


def _in_parts(keys: list[_Column], others: list[_Column], width: int) -> list[list[_Column]]:
    """Return as few groups of the columns as fit beside the rows' names."""
    if not _fits(keys, others, width, _ROOMY_NAMES):
        others = [column.with_wrapped_heading() for column in others]
    groups: list[list[_Column]] = [[]]
    for column in others:
        if groups[-1] and not _fits(keys, [*groups[-1], column], width, _ROOMY_NAMES):
            groups.append([])
        groups[-1].append(column)
    return groups


def _grid(columns: Sequence[_Column], n_keys: int, sections: Mapping[int, str]) -> str:
    rows = list(zip(*(column.texts for column in columns), strict=True))
    alignment = ["left"] * n_keys + ["right"] * (len(columns) - n_keys)
    # The headings go in as a row, since tabulate would widen each by two spaces.
    depth = max(column.heading.count("\n") for column in columns)
    headings = [f"{_NO_MARK}\n" * (depth - column.heading.count("\n")) + column.heading for column in columns]
    grid = tabulate([headings, *rows], disable_numparse=True, colalign=alignment)
    rule, *lines, _ = grid.splitlines()
    header, lines = lines[: depth + 1], lines[depth + 1 :]
    heights = [max(text.count("\n") for text in row) + 1 for row in rows]
    for number, heading in sorted(sections.items(), reverse=True):
        lines.insert(sum(heights[:number]), f"\n{heading}" if number else heading)
    return "\n".join(line.replace(_NO_MARK, " ").rstrip() for line in [*header, rule, *lines])
