"""The columns of the lists that `suggest`, `review` and `predict` write, and that `labels=` reads back."""

from collections.abc import Collection, Mapping
from typing import Any

import attrs

from dataeff_own_data.reading.cells import plain_text

LABEL_BEFORE = "label_before"
"""The column in which `review` notes each label as it found it, so that only a change counts."""
CHECKED = "checked"
"""The column that a user adds to predictions, to mark those that are now labels."""
_RESERVED = ("item", "label", "guess", "chosen_by", LABEL_BEFORE, CHECKED, "confidence", "unfamiliar")
_SUFFIX = " (cell)"


def heading_of_cell(column: str, taken: Collection[str]) -> str:
    """Return the heading of a table's column in a list, which has the columns `taken` of its own."""
    return column + _SUFFIX if plain_text(column) in (*_RESERVED, *taken) else column


@attrs.frozen(kw_only=True)
class LabelRow:
    """A row of a file of labels."""

    line: int
    item: str
    """What names the item: a file, an id or a row's number. It is "" if the file has no such column."""
    label: str
    label_before: str = ""
    group: str = ""
    is_chosen: bool = False
    """Whether a selector chose the item."""
    may_be_stale: bool = False
    """Whether the label may be one that nobody typed, and that has since been corrected elsewhere."""
    cells: Mapping[str, Any] = attrs.Factory(dict)
    """The whole row, by the plain text of its headings."""

    def cell(self, column: str) -> Any:
        """Return the copy that it has of a table's cell, or None."""
        name = plain_text(column)
        return self.cells.get(name + _SUFFIX, None if name in _RESERVED else self.cells.get(name))

    def __str__(self) -> str:
        copies = [str(cell) for name, cell in self.cells.items() if name not in _RESERVED and cell != ""]
        shown = ", ".join(copies)
        if not shown or shown == self.item:
            return repr(self.item)
        return f"{self.item!r} ({shown[:80]})" if self.item else repr(shown[:80])
