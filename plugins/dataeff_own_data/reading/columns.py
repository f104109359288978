"""The reader of tables, which turns each row into a vector; or, if it has texts, into a JSON list."""

import hashlib
import json
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import MAX_TABLE_CELLS, MAX_TABLE_COLUMNS, MAX_TABLE_ROWS, notices
from dataeff_core.contract import Column
from dataeff_own_data.reading.cells import Cells, decimal_marks
from dataeff_own_data.reading.dates import day_comes_first, days_in
from dataeff_own_data.reading.quantities import TRUTH_VALUES, Decimal, quantity_in
from dataeff_own_data.reading.readers import RowReader, TextReader, texts_in

if TYPE_CHECKING:
    import pandas as pd

MOST_CATEGORIES = 100


def require_table_fits(where: str, rows: int, columns: int) -> None:
    """Refuse a table that passes a limit on its size."""
    for what, size, limit in [
        ("rows", rows, MAX_TABLE_ROWS),
        ("columns", columns, MAX_TABLE_COLUMNS),
        ("cells", rows * columns, MAX_TABLE_CELLS),
    ]:
        if size > limit:
            raise InputError(f"{where} has {size:,} {what}; the limit is {limit:,}.")


def separator_of(frame: "pd.DataFrame") -> str:
    """Return the sign that separated the cells in the frame's file, and a comma for any other frame."""
    return str(frame.attrs.get("separator", ","))


@attrs.frozen
class ColumnReader:
    """Reads a column as a text, as one flag for each of its `categories`, or as a number or a date."""

    name: str
    categories: tuple[str, ...] | None = None
    has_gaps: bool = False
    """Whether a flag for the gaps follows the number."""
    is_date: bool = False
    is_text: bool = False
    decimal: Decimal | None = None
    units: dict[str, float] = attrs.Factory(dict)
    """The factor for each unit that a cell may have. If there is none, units are passed over."""

    @property
    def kind(self) -> str:
        if self.categories is not None:
            return "category"
        if self.is_text:
            return "text"
        return "date" if self.is_date else "number"

    @property
    def width(self) -> int:
        """The number of values that it gives."""
        return 1 + self.has_gaps if self.categories is None else len(self.categories)

    def numbers(self, cells: Cells, decimal: Decimal | None) -> Array:
        """Return each row's number, or NaN."""
        numbers = []
        for text, (value, unit) in zip(cells.texts, cells.quantities(decimal), strict=True):
            factor = self.units.get(unit, np.nan) if self.units else 1
            numbers.append(TRUTH_VALUES.get(text, value * factor))
        return cells.by_row(numbers)

    def flags(self, cells: Cells, decimal: Decimal | None) -> Array:
        """Return a flag for each row and category."""
        categories = self.categories or ()
        by_text = {text: place for place, text in enumerate(categories)}
        by_meaning = {_meaning(text, decimal): place for text, place in by_text.items()}
        places = cells.by_row(
            [by_text.get(text, by_meaning.get(_meaning(text, decimal), -1)) for text in cells.texts]
        )
        unknown_rows = np.flatnonzero((places < 0) & cells.is_filled)
        if len(unknown_rows) and len(categories) < MOST_CATEGORIES:
            notices.warning(
                "%d of the new rows %s a value of %r that training never had, such as %r.",
                len(unknown_rows),
                "has" if len(unknown_rows) == 1 else "have",
                self.name,
                cells.text(unknown_rows[0]),
            )
        return np.asarray(places[:, None] == np.arange(len(categories)))


def _meaning(text: str, decimal: Decimal | None) -> object:
    """Return one value for a category in all the forms that programs save it in: True, 1 and 1.0."""
    value, unit = quantity_in(text, decimal or ".")
    return TRUTH_VALUES.get(text, text if unit or np.isnan(value) else value)


@attrs.frozen
class TableReader(RowReader):
    """Reads the `columns` in the notation of the training rows. What those left open is None."""

    columns: tuple[ColumnReader, ...]
    decimal: Decimal | None = None
    dayfirst: bool | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def layout(self) -> tuple[Column, ...]:
        """The column that each value of an item comes from."""
        return tuple(Column(c.name, c.kind) for c in self.columns for _ in range(c.width))

    @property
    def is_text(self) -> Array:
        """Whether each value of an item is a text."""
        return np.array([column.kind == "text" for column in self.layout])

    def without_texts(self) -> "TableReader":
        """Return the reader of the other columns, whose items are vectors."""
        return attrs.evolve(self, columns=tuple(column for column in self.columns if not column.is_text))

    def texts_alone(self) -> TextReader:
        names = tuple(column.name for column in self.columns if column.is_text)
        return TextReader(names, encoding=self.encoding, id=self.id)

    def encode(self, inputs: Any, what: str) -> Array:
        return self.values_and_codes(inputs, what)[0]

    def with_fillers(self, vectors: Array) -> Self:
        return super().with_fillers(vectors[:, ~self.is_text].astype(np.float32, copy=False))

    def filled(self, items: Array) -> Array:
        if not self.is_text.any():
            return super().filled(items)
        rows = items.copy()
        rows[:, ~self.is_text] = super().filled(items[:, ~self.is_text].astype(np.float32))
        return np.array([json.dumps(row, ensure_ascii=False) for row in rows.tolist()], object)

    def values_and_codes(self, frame: Any, what: str) -> tuple[Array, Array]:
        """Return each row's values, with NaN in the gaps; and for each cell a number that identifies it."""
        series = dict(zip(self.names, self.columns_of(frame, what), strict=True))
        table = {c.name: Cells.of(series[c.name]) for c in self.columns if not c.is_text}
        unsettled = [c.name for c in self.columns if c.kind == "number" and not (c.decimal or self.decimal)]
        marks = decimal_marks({name: table[name] for name in unsettled}, what, separator_of(frame))
        parts = []
        for column in self.columns:
            decimal = column.decimal or self.decimal or marks.get(column.name)
            if column.is_text:
                texts = texts_in([series[column.name]], what)
                parts.append((texts[:, None], np.array(list(map(_text_code, texts)), float)))
            elif column.categories is not None:
                cells = table[column.name]
                codes = cells.by_row([float(zlib.crc32(ascii(text).encode())) for text in cells.texts])
                parts.append((column.flags(cells, decimal).astype(np.float32), codes))
            else:
                numbers = self._numbers(column, table[column.name], decimal, what, frame.index)
                is_gap = np.isnan(numbers)
                values = np.c_[numbers, is_gap] if column.has_gaps else numbers[:, None]
                parts.append((values.astype(np.float32), np.where(is_gap, np.inf, numbers + 0.0)))
        all_values, all_codes = zip(*parts, strict=True)
        return np.concatenate(all_values, axis=1), np.stack(all_codes, axis=1).astype("<f8")

    def _numbers(
        self, column: ColumnReader, cells: Cells, decimal: Decimal | None, what: str, rows: Sequence[Any]
    ) -> Array:
        if column.is_date:
            dayfirst = day_comes_first(cells.texts) if self.dayfirst is None else self.dayfirst
            numbers = cells.by_row(days_in(cells.texts, dayfirst))
        else:
            numbers = column.numbers(cells, decimal)
        is_usable = abs(numbers) <= np.finfo(np.float32).max
        strays = np.flatnonzero(cells.is_filled & ~is_usable)
        if len(strays):
            raise InputError(
                f"{what}, row {rows[strays[0]]}: the column {column.name!r} holds {column.kind}s, and "
                f"{cells.text(strays[0])[:60]!r} is not one like the others. Mend or empty that cell, or "
                f'read the column in another way, as with types={{"{column.name}": "category"}}.'
            )
        return numbers


def _text_code(text: str) -> int:
    return int.from_bytes(hashlib.sha256(ascii(text).encode()).digest()[:6])
