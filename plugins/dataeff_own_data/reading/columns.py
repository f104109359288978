"""Decides how each column of a table is read, and turns rows into vectors. No label is used for that."""

import re
import statistics
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import MAX_TABLE_CELLS, MAX_TABLE_COLUMNS, MAX_TABLE_ROWS, notices
from dataeff_own_data.reading.cells import (
    Cells,
    Decimal,
    day_comes_first,
    looks_like_date,
    number_in,
    plain_text,
)
from dataeff_own_data.reading.readers import RowReader, TextReader

if TYPE_CHECKING:
    import pandas as pd

_MOST_CATEGORIES = 100
_FEW = 10
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uu?id|index|idx)$|^id[\W_]|^unnamed: \d+$|^#?$)|[a-z](Id|ID)$")
# A word, or about two characters of a script without spaces: Thai to Khmer, kana and Han.
_WORD = re.compile(r"[\u0e00-\u17ff\u3040-\u9fff]{2}|(?<!\S)[^\s\d]+")


def require_table_fits(where: str, rows: int, columns: int) -> None:
    """Refuse a table that passes a limit on its size."""
    sizes = {"rows": (rows, MAX_TABLE_ROWS), "columns": (columns, MAX_TABLE_COLUMNS)}
    for what, (size, most) in (sizes | {"cells": (rows * columns, MAX_TABLE_CELLS)}).items():
        if size > most:
            raise InputError(f"{where} has {size:,} {what}; the limit is {most:,}.")


@attrs.frozen
class Column:
    """Becomes a number, with a flag for its gaps if it has any; or one flag for each of its `categories`."""

    name: str
    categories: tuple[str, ...] | None = None
    has_gaps: bool = False
    is_date: bool = False

    def encode(self, cells: Cells, what: str, rows: Array, decimal: Decimal) -> tuple[Array, Array]:
        """Return the features, and for each row a value that does not depend on the other rows."""
        if self.categories is not None:
            values = np.array([zlib.crc32(ascii(text).encode()) for text in cells.texts], float)
            return self._flags(self.categories, cells, decimal), values[cells.places]
        values = cells.numbers[cells.places]
        for row in np.flatnonzero(cells.is_word | (abs(values) > np.finfo(np.float32).max)).tolist():
            flaw = (
                "dates, and {!r} is not a clear one"
                if self.is_date
                else "numbers, and {!r} is not a finite one"
            )
            raise InputError(
                f"{what}, row {rows[row]}: the column {self.name!r} holds {flaw.format(cells.text(row))}. "
                "Write it like the training rows, empty that cell, or leave the column out."
            )
        gaps = np.isnan(values)
        return np.c_[values, gaps] if self.has_gaps else values[:, None], np.where(gaps, np.inf, values + 0.0)

    def _flags(self, categories: Sequence[str], cells: Cells, decimal: Decimal) -> Array:
        # A program that saves the table again may turn the category 1 into 1.0.
        by_value = {number_in(text, decimal): place for place, text in enumerate(categories)}
        by_text = {text: place for place, text in enumerate(categories)}
        pairs = zip(cells.texts, cells.numbers.tolist(), strict=True)
        places = np.array([by_text.get(text, by_value.get(value, -1)) for text, value in pairs])[cells.places]
        if new := [text for row in np.flatnonzero(places < 0).tolist() if (text := cells.text(row))]:
            notices.warning(
                "%d of the new rows have a value of %r that training never had, such as %r.",
                *(len(new), self.name, new[0]),
            )
        return np.asarray(places[:, None] == np.arange(len(categories)))


@attrs.frozen
class TableReader(RowReader):
    """Reads the `columns` in the notation of the training rows. What those left open is None."""

    columns: tuple[Column, ...]
    decimal: Decimal | None = None
    dayfirst: bool | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def encode(self, inputs: Any, what: str) -> Array:
        return self.vectors_and_values(inputs, what)[0]

    def vectors_and_values(self, frame: Any, what: str) -> tuple[Array, Array]:
        """Return the vectors, with NaN in the gaps, and for each cell a number that identifies it."""
        parts, decimal = [], self.decimal or "."
        for column, series in zip(self.columns, self.columns_of(frame, what), strict=True):
            cells = Cells.of(series, decimal)
            if column.is_date:
                cells = cells.as_days(
                    day_comes_first(cells.texts) if self.dayfirst is None else self.dayfirst
                )
            features, values = column.encode(cells, what, frame.index.to_numpy(), decimal)
            parts.append((features.astype(np.float32), values))
        vectors, values_by_column = zip(*parts, strict=True)
        return np.concatenate(vectors, 1), np.stack(values_by_column, 1).astype("<f8")


def reader_for_table(
    frame: "pd.DataFrame", where: str, decimal: Decimal | None = None, dayfirst: bool | None = None
) -> tuple[TableReader | TextReader, list[str]]:
    """Return the reader that suits these rows, and remarks on its choices for the user."""
    require_table_fits(where, *frame.shape)
    if len({plain_text(name) for name in frame}) < frame.shape[1]:
        raise InputError(f"Two columns of {where} have the same name. Rename one.")
    table = {str(name): Cells.of(frame[name], decimal or ".") for name in sorted(frame, key=plain_text)}
    dated = [name for name, cells in table.items() if all(map(looks_like_date, filter(None, cells.texts)))]
    if dayfirst is None:
        dayfirst = day_comes_first([text for name in dated for text in table[name].texts])
    columns, remarks = [], []
    for name, cells in table.items():
        column, remark = _judge(name, cells, cells.as_days(dayfirst) if name in dated else None)
        columns += [column] if column else []
        remarks += [f"In {where}, the column {name!r} {remark}."] if remark else []
    prose = [
        name
        for name, cells in table.items()
        if name not in dated and len(cells.texts) > 2 and _is_prose(cells)
    ]
    usable = [column for column in columns if len(set(table[column.name].texts)) > 1]
    if len(prose) == 1 and all(c.name in prose and len(c.categories or ()) > _FEW for c in usable):
        return TextReader((prose[0],)), [f"In {where}, the column {prose[0]!r} is taken as the texts."]
    if not columns:
        raise InputError(" ".join([f"{where} has no column to learn from.", *remarks]))
    width = sum(len(c.categories) if c.categories else 1 + c.has_gaps for c in columns)
    require_table_fits(f"With a column for each text value, {where}", len(frame), width)
    return TableReader(tuple(columns), decimal, dayfirst), remarks


def _is_prose(cells: Cells) -> bool:
    texts = list(filter(None, cells.texts[:1000]))
    return bool(texts) and statistics.median(len(_WORD.findall(text[:200])) for text in texts) >= 2


def _judge(name: str, cells: Cells, dates: Cells | None) -> tuple[Column | None, str | None]:
    texts, values = sorted(set(cells.texts) - {""}), cells.numbers[cells.places]
    words, numbers = int(cells.is_word.sum()), values[np.isfinite(values)]
    if not texts:
        return None, "is empty, and is left out"
    if dates and not dates.is_word.any():
        return Column(name, has_gaps="" in cells.texts, is_date=True), None
    is_whole = np.all(numbers == np.rint(numbers))
    counts_rows = is_whole and len(set(numbers)) == len(values) >= _FEW
    if (is_whole and _ID_NAME.search(name)) or (counts_rows and np.ptp(numbers) == len(values) - 1):
        hint = " (if it names a patient or the like, give it as `groups`)" if len(texts) < len(values) else ""
        return None, f"looks like an identifier, and is left out{hint}"
    if not words or (len(numbers) > words and len(texts) > _FEW):
        remark = "rises with every row. If it is an identifier, leave it out"
        rises = counts_rows and np.all(np.diff(numbers) > 0)
        return Column(name, has_gaps=len(numbers) < len(values)), remark if rises else None
    word = cells.text(int((dates or cells).is_word.argmax()))
    never_repeats = len(texts) == words > 2 and _is_prose(cells)
    if len(texts) <= min(_MOST_CATEGORIES, max(_FEW, len(values) / 2)) and not never_repeats:
        return Column(name, tuple(texts)), f"is read as text, since it holds {word!r}" if len(
            numbers
        ) else None
    if dates and _order_matters(dates, word):
        return (
            None,
            f"is left out, since {word!r} can be read in two ways. Add dayfirst=True or dayfirst=False",
        )
    if sum(map(looks_like_date, texts)) > len(texts) / 2:
        stray = next((text for text in texts if not looks_like_date(text)), word)
        return None, f"is left out, since {stray!r} is not a date. Mend or empty that cell"
    return (
        None,
        f'has {len(texts):,} different texts, and is left out. To learn from them, give text="{name}"',
    )


def _order_matters(dates: Cells, text: str) -> bool:
    return day_comes_first([text]) is None and bool(np.isnan(dates.numbers).all())


def warn_of_groups(names: Sequence[str], values: Array, labels: Array, where: str) -> None:
    """Give a notice for a column, such as a patient's name, whose many values each fix the label."""
    rows = np.flatnonzero(labels != "")
    rows = rows[np.unique(values[rows], axis=0, return_index=True)[1]]  # copies agree in every column
    classes = np.unique(labels[rows], return_inverse=True)[1]
    chance = float(np.square(np.bincount(classes) / max(1, len(rows))).sum())
    for name, column in zip(names, values[rows].T, strict=True):
        order = np.argsort(column, kind="stable")
        repeats, agrees = column[order][1:] == column[order][:-1], np.diff(classes[order]) == 0
        # Along a measurement that tells the classes apart, the label changes only a few times.
        is_name = (~repeats).sum() >= _FEW and (~agrees[~repeats]).mean() > (1 - chance) / 3
        if is_name and agrees[repeats].all() and chance ** repeats.sum() < 1e-3:
            notices.warning(
                "In %s, the column %r fixes the label: rows that share its value share their class. "
                'If it names a patient or the like, give groups="%s", or scores will be too high.',
                *(where, name, name),
            )
