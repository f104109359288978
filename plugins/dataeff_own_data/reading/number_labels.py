"""Labels that are numbers."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Self

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices
from dataeff_core.contract import NUMBER
from dataeff_own_data.reading.cautions import wild_places
from dataeff_own_data.reading.cells import (
    Cell,
    Cells,
    as_cell,
    cell_text,
    decimal_mark,
    plain_cell,
    plain_text,
)
from dataeff_own_data.reading.classes import Classes
from dataeff_own_data.reading.labels import tidy
from dataeff_own_data.reading.notation import LabelArray, LabelColumn, Notation
from dataeff_own_data.reading.quantities import Decimal, Quantity, conversions, is_currency, quantity_in

_LARGEST = float(np.finfo(np.float32).max)
_FEW = 10


@attrs.frozen(kw_only=True)
class NumberNotation(Notation):
    """A cell holds a number as a table's other columns may. One without a unit is in the labels' `unit`."""

    target = NUMBER
    noun = "number"
    takes_flags = False

    name: str = "value"
    """What is measured."""
    unit: str = ""
    has_commas: bool = False
    """Whether labels so far had decimal commas."""
    is_settled: bool = False
    """Whether there were labels so far, which fix the unit."""

    def read(self, column: LabelColumn) -> tuple[Array, Self]:
        labels, rows = {}, {}
        for cell, row in column.distinct():
            labels[cell] = tidy(cell_text(cell))
            if labels[cell] and not self.is_mark(cell, column.no_label):
                rows[cell] = row
        if not rows:
            return column.spread(labels), self._named_after(column)

        cells = Cells.of(list(rows))
        mark = self._decimal_mark(cells, column)
        quantities = dict(zip(rows, cells.quantities(mark), strict=True))
        units = Counter(quantity.unit for quantity in quantities.values() if math.isfinite(quantity.value))
        settled = self._named_after(column)
        if not self.is_settled:
            settled = attrs.evolve(settled, unit=_usual_unit(units), has_commas=mark == ",", is_settled=True)
        factors = settled._factors(units)
        for cell, quantity in quantities.items():
            problem = settled._problem_with(quantity, factors)
            if problem:
                raise column.error(rows[cell], f"the label {labels[cell][:60]!r} {problem}")
            labels[cell] = _as_label(_converted(quantity.value, factors[quantity.unit]))
        return column.spread(labels), settled

    def _named_after(self, column: LabelColumn) -> Self:
        is_first_name = self.name == "value" and plain_text(column.name) != "label"
        return attrs.evolve(self, name=column.name) if is_first_name else self

    def _decimal_mark(self, cells: Cells, column: LabelColumn) -> Decimal | None:
        return (
            column.decimal
            or cells.own_mark
            or column.likely_decimal
            or decimal_mark(
                cells,
                name=column.name,
                where=column.where,
                separator=column.cell_separator,
                beside_commas=column.beside_commas or self.has_commas,
            )
        )

    def _factors(self, units: Counter[str]) -> dict[str, float]:
        """Return the factor for each of these units that converts into that of the labels."""
        factors = {}
        if self.unit:
            for unit in filter(None, units):
                scale = conversions([unit], self.unit)
                if scale:
                    factors[unit] = scale[unit]
        elif "k" in units:  # so "m" is a million, and no metre
            factors = conversions(["k"], "")
        else:  # a spreadsheet may show plain numbers as amounts
            factors = dict.fromkeys([unit for unit in units if is_currency(unit)][:1], 1.0)
        return factors | {"": 1.0, self.unit: 1.0}

    def _problem_with(self, quantity: Quantity, factors: Mapping[str, float]) -> str | None:
        """Return the rest of the sentence that refuses a label, if it must be refused."""
        if not abs(quantity.value) <= _LARGEST:
            return "is not a number like the others. Mend or empty that cell, or name it in no_label=[...]."
        if quantity.unit not in factors:
            others = f"are in {self.unit}" if self.unit else "have no unit"
            return f"is not a number like the others, which {others}. Write it as they are written."
        if self.unit == "%" and not quantity.unit and 0 < abs(quantity.value) < 1:
            return "can be read in two ways, since the others are per cents. Write it with its sign %."
        return None

    def read_values(self, given: LabelArray) -> tuple[Array, Self]:
        values, count = given.values, given.count
        array = np.asarray(values, object if isinstance(values, list | tuple) else None)
        if array.shape not in ((count,), (count, 1)):
            raise InputError(
                f"{given.what} has shape {array.shape}. Give one number for each of the {count} items."
            )
        # A torch dataset gives each number as a tensor.
        plain = [value.tolist() if hasattr(value, "tolist") else value for value in array.ravel().tolist()]
        return self.read(given.as_column(list(map(as_cell, plain))))

    def read_written(self, column: LabelColumn) -> Array:
        return column.spread({cell: _as_written(cell) for cell, _ in column.distinct()})

    def fits(self, cells: Cells) -> bool:
        are_numbers = [math.isfinite(quantity.value) for quantity in cells.quantities(cells.own_mark)]
        return bool(cells.by_row(are_numbers)[cells.is_filled].mean() > 0.5)

    def _is_usual_mark(self, text: str) -> bool:
        return super()._is_usual_mark(text) or not plain_cell(text)

    def are_same(self, label: str, other: str) -> bool:
        """A spreadsheet keeps 15 digits."""
        try:
            return math.isclose(float(label), float(other), rel_tol=1e-12)
        except ValueError:
            return label == other

    def classes(
        self, labels: Array, *, named: Mapping[str, str], guesses: Array | None, where: str
    ) -> Classes:
        different = set(labels.tolist())
        if len(different) == 1 and "" not in different:
            raise InputError(f"{where} needs two or more different labels, and has only {min(different)}.")
        return Classes((self.name,), {})

    def encoded(self, labels: Array, classes: Classes) -> Array:
        return np.array([float(label or 0) for label in labels.tolist()])

    def remark_on(self, labels: Array, item_names: Array, where: str) -> None:
        if self.unit:
            notices.warning("The labels of %s, and so the predictions, are in %s.", where, _shown(self.unit))
        numbers = np.array([float(label or "nan") for label in labels.tolist()])
        wild = wild_places(numbers)
        if wild:
            others = f", like {len(wild) - 1:,} more" if len(wild) > 1 else ""
            label = labels[wild[0]]
            notices.warning(
                "%s",
                f"In {where}, the label {label} of item {item_names[wild[0]]} lies far beyond the "
                f"rest{others}. If it means no label, give no_label=[{label}].",
            )

    def how_repeated(self, codes: Array, labels: Array) -> str | None:
        is_known = np.isfinite(codes)
        _, code_ranks = np.unique(codes[is_known], return_inverse=True)
        _, label_ranks = np.unique(labels[is_known].astype(float), return_inverse=True)
        are_varied = len(code_ranks) >= _FEW and min(code_ranks.max(), label_ranks.max()) >= _FEW // 2
        if are_varied and abs(np.corrcoef(code_ranks, label_ranks)[0, 1]) > 0.999:
            return "puts the rows in the same order as the label does"
        return super().how_repeated(codes, labels)


def _usual_unit(units: Counter[str]) -> str:
    """Return the commonest unit, or "" if only a few numbers have one or if it only means thousands."""
    named = sorted(filter(None, units))
    if 4 * (units.total() - units[""]) <= units.total() or ("k" in units and "" in units):
        return ""
    return max(named, key=units.__getitem__)


def _shown(unit: str) -> str:
    return "seconds" if unit in ("s", "m:ss") else unit


def _converted(value: float, factor: float) -> float:
    """Multiply without leaving a rounding error in the last digits."""
    return value if factor == 1 else float(f"{value * factor:.12g}")


def _as_label(number: float) -> str:
    return cell_text(number + 0.0)  # the sum turns -0 into 0


def _as_written(cell: Cell) -> str:
    """Read a number that had a decimal point and no other mark, before a spreadsheet saved it."""
    text = plain_text(cell_text(cell))
    has_decimal_comma = text.rfind(",") > text.rfind(".")
    value = quantity_in(text, "," if has_decimal_comma else ".").value
    return text if math.isnan(value) else _as_label(value)
