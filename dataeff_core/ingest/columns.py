"""Turns the columns of a table into vectors. No label is used."""

import re
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

import attrs
import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.base.limits import MAX_TABLE_CELLS, MAX_TABLE_COLUMNS, MAX_TABLE_ROWS
from dataeff_core.contract.samples import Array
from dataeff_core.ingest.cells import Cells, Decimal, plain_text
from dataeff_core.ingest.holdout import content_keys

if TYPE_CHECKING:
    import pandas as pd

_MOST_CATEGORIES = 100
_FEW = 10
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uu?id|index|idx)$|^id[\W_]|^unnamed: \d+$|^#?$)|[a-z](Id|ID)$")


def require_table_fits(where: str, rows: int, columns: int) -> None:
    sizes = {"rows": (rows, MAX_TABLE_ROWS), "columns": (columns, MAX_TABLE_COLUMNS)}
    for what, (size, most) in (sizes | {"cells": (rows * columns, MAX_TABLE_CELLS)}).items():
        if size > most:
            raise InputError(f"{where} has {size:,} {what}; the limit is {most:,}.")


@attrs.frozen
class Column:
    """A number, with a flag for its gaps if it has any; or one flag for each of the `categories`."""

    name: str
    categories: tuple[str, ...] | None = None
    has_gaps: bool = False

    def encode(self, cells: Cells, place: str, lines: Array) -> tuple[Array, Array]:
        """The features, and a value for each row that does not depend on the other rows."""
        if self.categories is not None:
            number_of = {text: number for number, text in enumerate(self.categories)}
            numbers = np.array([number_of.get(text, -1) for text in cells.texts])[cells.places]
            marks = np.array([zlib.crc32(ascii(text).encode()) for text in cells.texts], float)
            return numbers[:, None] == np.arange(len(number_of)), marks[cells.places]
        values = cells.numbers[cells.places]
        for row in np.flatnonzero(cells.is_word | (abs(values) > np.finfo(np.float32).max)).tolist():
            raise InputError(
                f"{place} {lines[row]}: the column {self.name!r} holds numbers, and {cells.text(row)!r} is "
                "not a finite one. Mend or empty that cell, or leave the column out."
            )
        gaps = np.isnan(values)
        return np.c_[values, gaps] if self.has_gaps else values[:, None], np.where(gaps, np.inf, values + 0.0)


@attrs.frozen
class Columns:
    """In the order of their names. `remarks` are for the user."""

    columns: tuple[Column, ...]
    remarks: tuple[str, ...]

    @classmethod
    def of(cls, frame: "pd.DataFrame", where: str, decimal: Decimal = ".") -> "Columns":
        require_table_fits(where, *frame.shape)
        if len({plain_text(name) for name in frame}) < frame.shape[1]:
            raise InputError(f"Two columns of {where} have the same name. Rename one.")
        columns, remarks = [], []
        for name in sorted(frame, key=plain_text):
            column, remark = _judge(str(name), Cells.of(frame[name], decimal))
            columns += [column] if column else []
            remarks += [f"In {where}, the column {name!r} {remark}."] if remark else []
        if not columns:
            raise InputError(" ".join([f"{where} has no column to learn from.", *remarks]))
        width = sum(len(c.categories) if c.categories else 1 + c.has_gaps for c in columns)
        require_table_fits(f"With a column for each text value, {where}", len(frame), width)
        return cls(tuple(columns), tuple(remarks))

    def encode(self, frame: "pd.DataFrame", place: str, decimal: Decimal = ".") -> tuple[Array, Array]:
        """The vectors, with NaN in the gaps, and each row's key. `place` and the index name a row."""
        vectors, marks = zip(*self._each(frame, place, decimal), strict=True)
        return np.concatenate(vectors, 1), content_keys(np.stack(marks, 1).astype("<f8"))

    def _each(self, frame: "pd.DataFrame", place: str, decimal: Decimal) -> Iterator[tuple[Array, Array]]:
        names = {plain_text(name): name for name in frame}
        for column in self.columns:
            if plain_text(column.name) not in names:
                raise InputError(f"The new rows lack the column {column.name!r}.")
            cells = Cells.of(frame[names[plain_text(column.name)]], decimal)
            features, marks = column.encode(cells, place, frame.index.to_numpy())
            yield features.astype(np.float32), marks


def _judge(name: str, cells: Cells) -> tuple[Column | None, str | None]:
    texts, values = sorted(set(cells.texts) - {""}), cells.numbers[cells.places]
    words, numbers = int(cells.is_word.sum()), values[np.isfinite(values)]
    if not texts:
        return None, "is empty, and is left out"
    is_whole = np.all(numbers == np.rint(numbers))
    counts_rows = is_whole and len(set(numbers)) == len(values) >= _FEW
    if (is_whole and _ID_NAME.search(name)) or (counts_rows and np.ptp(numbers) == len(values) - 1):
        hint = " (if it names a patient or the like, give it as `groups`)" if len(texts) < len(values) else ""
        return None, f"looks like an identifier, and is left out{hint}"
    if not words or (len(numbers) > words and len(texts) > _FEW):
        remark = "rises with every row. If it is an identifier, leave it out"
        rises = counts_rows and np.all(np.diff(numbers) > 0)
        return Column(name, has_gaps=len(numbers) < len(values)), remark if rises else None
    if len(texts) > min(_MOST_CATEGORIES, max(_FEW, len(values) / 2)):
        return (
            None,
            f"has {len(texts):,} different texts, like an identifier, a date or a note, and is left out",
        )
    word = cells.text(int(cells.is_word.argmax()))
    return Column(name, tuple(texts)), f"is read as text, since it holds {word!r}" if len(numbers) else None
