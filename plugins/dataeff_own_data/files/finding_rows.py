"""Finds the rows that a list names by their cells, after the table was sorted, extended or cut."""

import datetime
import functools
import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from dataeff_own_data.files.list_format import LabelRow
from dataeff_own_data.files.sheet import unguarded
from dataeff_own_data.reading.cells import Cell, cell_text, plain_cell, plain_text
from dataeff_own_data.reading.dates import looks_like_date, with_year_first
from dataeff_own_data.reading.labels import folded, tidy, without_zero_fraction
from dataeff_own_data.reading.quantities import TRUTH_VALUES, quantity_in

if TYPE_CHECKING:
    import pandas as pd

_DIGITS_SHOWN = range(6, 16)
"""A spreadsheet saves a long number as it shows it, with so many digits."""
_SHORTENED_FROM = 1e11
_FIRST_SERIAL_DAY = datetime.date(1899, 12, 30).toordinal()
"""A spreadsheet counts dates from this day."""


class RowFinder:
    """Finds rows of a table, given their `names` and `labels`. It follows the labels from list to list.

    `id_column` holds the names, if they are no numbers. `changeable` columns only tell equal rows apart.
    """

    def __init__(
        self,
        frame: "pd.DataFrame",
        names: Sequence[Any],
        labels: Sequence[str],
        *,
        id_column: str | None = None,
        changeable: Collection[str] = (),
    ) -> None:
        self._table = {str(column): frame[column].tolist() for column in frame if column != id_column}
        self._fixed = [
            c for c, cells in self._table.items() if c not in changeable and not _counts_rows(cells)
        ]
        self._fixed = self._fixed or list(self._table)
        self._labels = list(labels)
        self._has_ids = id_column is not None
        self._by_name = {str(name): row for row, name in enumerate(names)}
        self._by_loose_name: dict[str, list[int]] = defaultdict(list)
        for name, row in self._by_name.items():
            self._by_loose_name[_loosely(name)].append(row)

    def __call__(self, entries: Sequence[LabelRow]) -> list[list[int]]:
        """Return the rows that each entry of one file may stand for: one, unless it is gone or unclear."""
        listed = [column for column in self._table if entries and entries[0].cell(column) is not None]
        deciding = [column for column in listed if column in self._fixed]
        found = [self._named(entry.item) for entry in entries]
        pairs = zip(entries, found, strict=True)
        if deciding and not all(rows and self._agrees(entry, rows[0], listed) for entry, rows in pairs):
            found = self._search(entries, deciding)
        for entry, rows in zip(entries, found, strict=True):
            if len(rows) == 1:
                self._labels[rows[0]] = entry.label
        return found

    def _named(self, item: str) -> list[int]:
        name = tidy(item)
        if name in self._by_name:
            return [self._by_name[name]]
        return self._by_loose_name.get(_loosely(name), []) if name else []

    def _agrees(self, entry: LabelRow, row: int, columns: Sequence[str]) -> bool:
        return all(_is_copy(entry.cell(column), self._table[column][row]) for column in columns)

    def _search(self, entries: Sequence[LabelRow], columns: Sequence[str]) -> list[list[int]]:
        most_varied = max(columns, key=lambda column: len(set(self._table[column])))
        rows_by_meaning = defaultdict(list)
        for row, cell in enumerate(self._table[most_varied]):
            for meaning in _meanings(cell, in_table=True):
                rows_by_meaning[meaning].append(row)

        taken: dict[Hashable, int] = {}
        found = []
        for entry in entries:
            similar = {
                row for meaning in _meanings(entry.cell(most_varied)) for row in rows_by_meaning[meaning]
            }
            rows = [row for row in sorted(similar) if self._agrees(entry, row, columns)]
            named = self._named(entry.item)
            if self._has_ids and entry.item:
                # A row with an id may be edited. But if its cells are now another's, the ids have shifted.
                rows = named if not rows or set(named) <= set(rows) else []
            elif entry.item in taken and taken[entry.item] in rows:
                rows = [taken[entry.item]]
            elif rows:
                rows = self._likeliest(entry, rows, set(taken.values()))
                taken[entry.item or entry.line] = rows[0]
            found.append(rows)
        return found

    def _likeliest(self, entry: LabelRow, rows: list[int], taken: Collection[int]) -> list[int]:
        """Choose among rows that all agree with the entry. If the best of them differ, return them all."""
        listed = [column for column in self._table if entry.cell(column) is not None]

        def likeness(row: int) -> tuple[int, int]:
            pairs = [(entry.cell(column), self._table[column][row]) for column in listed]
            n_exact = sum(unguarded(copy) == unguarded(cell) for copy, cell in pairs)
            return sum(_is_copy(copy, cell) for copy, cell in pairs), n_exact

        best = max(map(likeness, rows))
        rows = [row for row in rows if likeness(row) == best]
        if len({tuple(plain_cell(self._table[column][row]) for column in self._fixed) for row in rows}) > 1:
            return rows
        named = self._named(entry.item)

        def preference(row: int) -> tuple[bool, bool, int]:
            has_other_label = folded(self._labels[row]) != folded(entry.label_before)
            return row in taken, has_other_label, abs(row - named[0]) if named else 0

        return [min(rows, key=preference)]


def _loosely(name: str) -> str:
    """A spreadsheet turns 007 into 7 or 7.0."""
    return without_zero_fraction(name).lstrip("0").casefold()


def _counts_rows(cells: Sequence[Cell]) -> bool:
    """Return whether a column numbers the rows in their order, as it does again after every change."""
    return any(
        all(cell_text(cell) == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1)
    )


def _is_copy(copy: Cell, cell: Cell) -> bool:
    return copy == cell or not _meanings(copy).isdisjoint(_meanings(cell, in_table=True))


@functools.lru_cache(maxsize=100_000)
def _meanings(cell: Cell, *, in_table: bool = False) -> frozenset[Hashable]:
    """Return all that a table's cell, or a list's copy, may mean. However it is saved, one of these stays."""
    import pandas as pd

    text = plain_cell(unguarded(cell))
    meanings: set[Hashable] = {text}
    if text in TRUTH_VALUES:
        meanings.add((TRUTH_VALUES[text], ""))
    for value, unit in (quantity_in(text, "."), quantity_in(text, ",")):
        if not math.isfinite(value):
            continue
        meanings.add((value, unit))
        if not in_table:
            meanings.add((value, ""))  # the copy may have been formatted as a currency
        elif not value.is_integer() or abs(value) >= _SHORTENED_FROM:
            meanings |= {(float(f"{value:.{digits}g}"), unit) for digits in _DIGITS_SHOWN}
    if looks_like_date(text):
        for date in filter(None, {with_year_first(plain_text(text), order) for order in (True, False)}):
            with suppress(ValueError):
                time = pd.Timestamp(date)
                meanings.add(time.strftime("%Y-%m-%d at %H:%M"))
                if in_table:
                    meanings.add((time.toordinal() - _FIRST_SERIAL_DAY, ""))
    return frozenset(meanings)
