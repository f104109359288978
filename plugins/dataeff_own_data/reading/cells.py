"""The cells of a table, and the decimal mark of each column."""

import decimal
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_own_data.reading.quantities import Decimal, Quantity, quantity_in
from dataeff_own_data.reading.unpacking import is_missing

if TYPE_CHECKING:
    import pandas as pd

Cell = str | int | float
_MISSING = re.compile(r"n/?a|nan|null|<na>|nat|[?.–-]|#(n/a|div/0!|value!|ref!|num!|null!|name\?)")
_CELLS_THAT_SETTLE_A_MARK = 2000


def as_cell(value: Any) -> Cell:
    """Return a value as a number if it is one, and else as the text that a CSV file would hold."""
    if type(value) in (str, int, float):  # by far the commonest
        return "" if value != value else value
    if isinstance(value, np.ndarray | np.number | np.bool_):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str | bool):
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, int | float | decimal.Decimal):
        return value if isinstance(value, int) else float(value)
    return str(value).removesuffix(" 00:00:00") if hasattr(value, "year") else str(value)


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0")


def plain_text(text: object) -> str:
    """Return the text in lower case, with one form for each character and single spaces."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).replace("−", "-").casefold().split())


def plain_cell(cell: Cell) -> str:
    """Return a cell's plain text, or "" if it marks a missing value."""
    if not isinstance(cell, str):
        return cell_text(cell)
    text = plain_text(cell)
    return "" if _MISSING.fullmatch(text) else text


@attrs.frozen(eq=False, slots=False)
class Cells:
    """A column, as its distinct `values`, their plain `texts`, and each row's place among them."""

    values: list[Cell]
    texts: list[str]
    places: Array

    @classmethod
    def of(cls, column: "pd.Series[Any] | list[Cell]") -> "Cells":
        import pandas as pd

        cells = list(map(as_cell, column if isinstance(column, list) else column.tolist()))
        places, distinct = pd.factorize(np.array(cells, object))
        return cls(distinct.tolist(), list(map(plain_cell, distinct)), places)

    @cached_property
    def is_filled(self) -> Array:
        """Whether each row holds something."""
        return self.by_row([bool(text) for text in self.texts])

    def by_row(self, of_values: Any) -> Array:
        """Spread something that is known of each distinct value over the rows."""
        return np.asarray(np.asarray(of_values)[self.places])

    def text(self, row: int) -> str:
        return str(self.texts[self.places[row]])

    def quantities(self, mark: Decimal | None) -> list[Quantity]:
        """Read each distinct value. The numbers of a workbook or a DataFrame need no mark."""
        return [
            quantity_in(text, mark or ".") if isinstance(value, str) else Quantity(float(value))
            for value, text in zip(self.values, self.texts, strict=True)
        ]

    @cached_property
    def _readings(self) -> list[tuple[str, float, float]]:
        """Texts that hold a mark, each with its value under a decimal point and under a decimal comma."""
        written = (
            text for value, text in zip(self.values, self.texts, strict=True) if isinstance(value, str)
        )
        marked = [text for text in written if "." in text or "," in text][:_CELLS_THAT_SETTLE_A_MARK]
        return [(text, quantity_in(text, ".").value, quantity_in(text, ",").value) for text in marked]

    @cached_property
    def own_mark(self) -> Decimal | None:
        """The decimal mark with which more of its cells are numbers, if there is one."""
        votes = sum(
            math.isnan(with_point) - math.isnan(with_comma) for _, with_point, with_comma in self._readings
        )
        if not votes:
            return None
        return "," if votes > 0 else "."

    @property
    def ambiguous(self) -> list[str]:
        """Its texts that are two different numbers, such as 1,234."""
        return [text for text, with_point, with_comma in self._readings if abs(with_point - with_comma) > 0]


def decimal_marks(columns: Mapping[str, Cells], where: str, separator: str) -> dict[str, Decimal | None]:
    """Return the decimal mark of each column of numbers, or None where no cell depends on it.

    No column settles another's mark, but one with decimal commas makes the usual point doubtful.
    """
    beside_commas = any(cells.own_mark == "," for cells in columns.values())
    return {
        name: decimal_mark(cells, name=name, where=where, separator=separator, beside_commas=beside_commas)
        for name, cells in columns.items()
    }


def decimal_mark(
    cells: Cells, *, name: str, where: str, separator: str, beside_commas: bool
) -> Decimal | None:
    """Return one column's decimal mark, or stop if a cell depends on it and nothing settles it."""
    if cells.own_mark or not cells.ambiguous:
        return cells.own_mark
    # Where the comma is decimal, spreadsheets separate cells by something else.
    point_is_usual = separator == "," or all("." in text for text in cells.texts if text)
    if beside_commas or not point_is_usual:
        raise InputError(
            f"In {where}, {cells.ambiguous[0]} in the column {name!r} can be read in two ways. "
            'Add decimal="." if its decimal mark is a point, or decimal=",".'
        )
    return "."
