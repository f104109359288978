"""A table of text before it takes any format."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from typing import Any

import attrs

from dataeff_core.analysis import Row
from dataeff_reports.boards.notes import Note


@attrs.frozen
class Value:
    """A cell. `order` sorts it on a web page."""

    text: str
    marked: bool = False
    order: float | None = None
    short: str = attrs.field(default="", kw_only=True)
    """A narrower text for a terminal, if it has one."""

    def in_two_lines(self) -> tuple[str, str]:
        """Split a score into its mean and its interval. Other text stays whole."""
        found = re.fullmatch(r"(?P<mean>\S+) (?P<interval>[±(].*)", self.text)
        if self.order is None or not found:
            return self.text, ""
        return found["mean"], found["interval"]


EMPTY = Value("–")


@attrs.frozen(kw_only=True)
class ReportTable:
    """A table with its caption and notes."""

    title: str
    caption: str
    header: list[str]
    rows: list[list[Value]]
    verdict: str = ""
    """The sentence that explains the mark and says who leads."""
    notes: Sequence[str | Note] = ()
    keys: int = 1
    """How many columns name the row. They are repeated where the table is set in parts."""
    legend: Sequence[str] = ()
    """Notes that other tables have too, so that a document gives them once."""
    label: str = ""
    """Its name in a link or a reference."""
    methods: Sequence[Row] = ()
    """The method of each row."""
    groups: Sequence[str] = ()
    """A heading above each column's own, which neighbours share."""
    highest_first: Collection[str] = ()
    """The headings of the columns whose best value is the highest."""
    sections: Mapping[int, str] = attrs.Factory(dict)
    """Headings that stand between the rows, each by the number of the row that it precedes."""
    is_whole: bool = False
    """Whether a terminal shortens it to fit, where it would otherwise set it in parts."""
    spare: Sequence[str] = ()
    """The headings of the columns that a terminal then leaves out, in that order."""
    series: Collection[str] = ()
    """The headings of a run of like columns, such as sizes. A terminal may drop their intervals, or some."""

    @classmethod
    def of_columns(cls, columns: Sequence[tuple[str, Sequence[Value]]], **fields: Any) -> "ReportTable":
        """Make a table from its columns, each with its heading."""
        rows = zip(*(values for _, values in columns), strict=True)
        return cls(header=[heading for heading, _ in columns], rows=list(map(list, rows)), **fields)

    @property
    def full_header(self) -> list[str]:
        """The headings with those of their groups, for formats that have only one line for both."""
        pairs = zip_longest(self.groups, self.header)
        return [f"{group}: {heading}" if group else heading for group, heading in pairs]

    @property
    def lines_below(self) -> list[str]:
        return [str(line) for line in (self.verdict, *self.notes, *self.legend) if line]


def non_empty(columns: Mapping[str, Sequence[Value]]) -> list[tuple[str, Sequence[Value]]]:
    """Return those of the columns in which some row has a value."""
    return [(heading, values) for heading, values in columns.items() if any(v != EMPTY for v in values)]


def name_lines(name: str, width: int) -> list[str]:
    """Break a method's name into lines: after a space, a bracket or the like, and only in need elsewhere."""
    lines = [""]
    for piece in re.findall(rf"\(?[^ (\[,=/]{{0,{width - 2}}}[(\[,=/]? ?", name):
        if len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]
