"""Labels that are numbers."""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, Self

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
from dataeff_own_data.reading.labels import NoLabel, tidy
from dataeff_own_data.reading.notation import LabelArray, LabelColumn, Notation
from dataeff_own_data.reading.quantities import (
    Decimal,
    Quantity,
    conversions,
    is_currency,
    is_multiple,
    quantity_in,
)

_LARGEST = float(np.finfo(np.float32).max)
_FEW = 10
_OUT_OF_SCALE = 30
"""A bare number that is so many times the largest label in K or M is more likely written out in full."""


@attrs.frozen(kw_only=True)
class NumberNotation(Notation):
    """A cell holds a number as a table's other columns may. One without a unit is in the labels' `unit`."""

    target = NUMBER
    noun = "number"
    takes_flags = False

    name: str = "value"
    """What is measured."""
    unit: str = ""
    written_unit: str = ""
    """The unit as messages show it."""
    has_several_units: bool = False
    """Whether the first labels differ in their units, so that a number without one could be in any."""
    largest: float = 0.0
    """The size of the largest of the first labels that are written with the unit."""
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
        self._refuse_unclear_decimals(cells, column, list(rows.values()))
        mark = self._decimal_mark(cells, column)
        quantities = dict(zip(rows, cells.quantities(mark), strict=True))
        units = Counter(quantity.unit for quantity in quantities.values() if math.isfinite(quantity.value))
        settled = self._named_after(column)
        if not self.is_settled:
            settled = attrs.evolve(settled._in_unit_of(quantities, units), has_commas=mark == ",")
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

    def _in_unit_of(self, quantities: Mapping[Cell, Quantity], units: Counter[str]) -> Self:
        """Return the notation that these first labels settle."""
        unit = _usual_unit(units)
        if not unit:
            return attrs.evolve(self, is_settled=True)
        sizes = {cell: abs(value) for cell, (value, its_unit) in quantities.items() if its_unit == unit}
        return attrs.evolve(
            self,
            unit=unit,
            written_unit=_as_shown(unit, sizes),
            has_several_units=len(units.keys() - {""}) > 1,
            largest=max(sizes.values()),
            is_settled=True,
        )

    def _refuse_unclear_decimals(self, cells: Cells, column: LabelColumn, rows: list[Any]) -> None:
        """Stop at a label such as 1.918 if the list has decimal points and the user writes decimal commas.

        It may be a copy of dataeff's guess, or the user's way to write 1918.
        """
        mark = cells.own_mark or column.likely_decimal
        has_commas = self.has_commas or column.beside_commas or "," in (mark, column.likely_decimal)
        if not (column.beside_points and has_commas):
            return
        for text in cells.ambiguous:
            if not mark or mark not in text:
                whole = re.sub("[.,]", "", text)
                with_zero = re.sub(r"[.,](\d+)", rf"{mark or '.'}\g<1>0", text)
                problem = f"the label {text!r} can be read in two ways. Write {with_zero} or {whole}."
                raise column.error(rows[cells.texts.index(text)], problem)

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
            others = f"are in {self.written_unit}" if self.unit else "have no unit"
            return f"is not a number like the others, which {others}. Write it as they are written."
        return None if quantity.unit else self._problem_without_unit(abs(quantity.value))

    def _problem_without_unit(self, size: float) -> str | None:
        if self.unit == "%" and 0 < size < 1:
            return "can be read in two ways, since the others are per cents. Write it with its sign %."
        if self.has_several_units and size:
            return "can be read in two ways, since the others have several units. Write it with its unit."
        if is_multiple(self.unit) and size > _OUT_OF_SCALE * self.largest:
            unit = self.written_unit
            return f"can be read in two ways, since the others are in {unit}. Write it with {unit} too."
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

    def is_mark(self, cell: Cell, no_label: NoLabel) -> bool:
        """Return whether a cell means "not labelled". NA and the like always do, as they are no numbers."""
        return super().is_mark(cell, no_label) or super().is_mark(cell, None)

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
            notices.warning("The labels of %s, and so the predictions, are in %s.", where, self.written_unit)
        numbers = np.array([float(label or "nan") for label in labels.tolist()])
        # A code such as -999 may be so common that only the different values show how far out it lies.
        different = np.unique(numbers)
        wild = wild_places(numbers) or [
            int(place)
            for far in wild_places(different)
            for place in np.flatnonzero(numbers == different[far])
        ]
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
    if 4 * (units.total() - units[""]) <= units.total() or ("k" in units and len(units) > 1):
        return ""
    return max(named, key=units.__getitem__)


def _as_shown(unit: str, cells: Collection[Cell]) -> str:
    """Return the unit in the case in which these cells write it."""
    if unit in ("s", "m:ss"):
        return "seconds"
    matches = (re.search(re.escape(unit), cell_text(cell), re.IGNORECASE) for cell in cells)
    return min((match[0] for match in matches if match), default=unit)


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
