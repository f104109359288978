"""A table of text, before it takes any format."""

import re
from collections.abc import Callable, Sequence

import attrs


@attrs.frozen
class Value:
    """A cell. `order` sorts it on a web page."""

    text: str
    marked: bool = False
    order: float | None = None

    def in_two_lines(self) -> tuple[str, str]:
        """A mean with its sign of doubt, and the interval to set below it; or just the text."""
        found = re.fullmatch(r"(\S+) ([±(].*?)( [~?†])?", self.text) if self.order is not None else None
        return (found[1] + (found[3] or ""), found[2]) if found else (self.text, "")


@attrs.frozen
class Table:
    """The first `keys` columns name the row, and are repeated where a wide table is set in parts."""

    title: str
    caption: str
    header: list[str]
    rows: list[list[Value]]
    notes: list[str]
    keys: int = 1
    legend: Sequence[str] = ()
    """Notes that other tables have too, so that a document gives them once."""
    label: str = ""
    """Its name in a link or a reference."""


def column_groups(table: Table, fits: Callable[[list[int]], bool]) -> list[list[int]]:
    """The columns after the keys, in as few groups as fit."""
    groups: list[list[int]] = [[]]
    for column in range(table.keys, len(table.header)):
        if groups[-1] and not fits([*groups[-1], column]):
            groups.append([])
        groups[-1].append(column)
    return groups
