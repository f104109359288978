"""What the kinds of label have in common when they are read from cells and written to them.

On its way from a file to a dataset, a label of any kind is one text: equal labels have equal texts, and ""
stands for none.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import attrs
import numpy as np

from dataeff_core import Array, InputError, Target
from dataeff_core.base import notices
from dataeff_own_data.reading.cells import Cell, Cells, cell_text
from dataeff_own_data.reading.classes import Classes
from dataeff_own_data.reading.labels import USUAL_MARKS, LabelType, NoLabel, tidy, without_zero_fraction
from dataeff_own_data.reading.quantities import Decimal

Origin = Literal["cells", "array", "folders"]
"""Where labels stood. Numbers in cells may well be measurements; in an array seldom, and as folders never."""
_FEW = 10


@attrs.frozen(eq=False, kw_only=True)
class LabelColumn:
    """The cells that hold labels, and what their surroundings tell about how to read them."""

    cells: Sequence[Cell]
    where: str
    """Names the file or the argument in messages."""
    rows: Sequence[Any]
    """The cells' numbers in messages."""
    name: str = "label"
    flagged: tuple[str, ...] = ()
    """The columns of 0 and 1 from which the cells were made, if they were."""
    no_label: NoLabel = None
    longest_name: int | None = None
    decimal: Decimal | None = None
    """The decimal mark that every cell must have."""
    likely_decimal: Decimal | None = None
    """The decimal mark that counts if the cells leave it open."""
    beside_commas: bool = False
    """Whether other columns have decimal commas."""
    beside_points: bool = False
    """Whether the cells stand in a list beside numbers that dataeff wrote with decimal points."""
    cell_separator: str = ","

    def distinct(self) -> Iterator[tuple[Cell, Any]]:
        """Yield each different cell once, with the first row that has it."""
        seen = set()
        for cell, row in zip(self.cells, self.rows, strict=True):
            if cell not in seen:
                seen.add(cell)
                yield cell, row

    def spread(self, labels: Mapping[Cell, str]) -> Array:
        """Return each row's label, given that of each different cell."""
        return np.array([labels[cell] for cell in self.cells], object)

    def error(self, row: Any, problem: str) -> InputError:
        return InputError(f"{self.where}, row {row}: {problem}")

    def require_short(self, name: str, row: Any) -> None:
        if self.longest_name and len(name) > self.longest_name:
            problem = f"{self.name!r} holds {len(name):,} characters; the limit is {self.longest_name}."
            raise self.error(row, problem)


@attrs.frozen(eq=False, kw_only=True)
class LabelArray:
    """An array or a list that should hold the labels of `count` items."""

    values: Any
    count: int
    what: str
    """Names it in messages."""
    headings: Sequence[str] = ()
    """The names of its columns, if it came from pandas."""
    no_label: NoLabel = None
    decimal: Decimal | None = None

    def as_column(self, cells: Sequence[Cell], flagged: tuple[str, ...] = ()) -> LabelColumn:
        """Return the column with these cells, which stand for the values."""
        return LabelColumn(
            cells=cells,
            where=self.what,
            rows=range(1, self.count + 1),
            name=self.headings[0] if self.headings else "label",
            flagged=flagged,
            no_label=self.no_label,
            decimal=self.decimal,
        )


@attrs.frozen(kw_only=True)
class Notation:
    """How a user writes one kind of label. It is plain data, so that a saved model can hold it.

    Reading returns the labels and a new notation, which reads later files as this one was read.
    """

    target: ClassVar[Target]
    noun: ClassVar[str]
    """What messages call one name within such labels."""
    takes_flags: ClassVar[bool] = True
    """Whether a label may be given as columns of 0 and 1."""
    advice_on_marks: ClassVar[str] = ""
    """What to add where a message says that a mark is no label."""
    advice_on_empty: ClassVar[str] = ""
    """What to add where a message says that an empty cell changes nothing."""
    advice_on_two: ClassVar[str] = ""
    """What to add where a message says that an item has two labels."""

    def cell(self, label: Any) -> Any:
        """Return the cell that reads back as this label, which is as `Target.readable` gives it."""
        return label

    def read(self, column: LabelColumn) -> tuple[Array, Self]:
        """Return the labels in a column. Marks for no label stay as they are, for `without_marks`."""
        raise NotImplementedError

    def read_values(self, given: LabelArray) -> tuple[Array, Self]:
        """Return the labels that a program or an .npz file gives."""
        raise NotImplementedError

    def read_written(self, column: LabelColumn) -> Array:
        """Return the labels in a column that dataeff wrote, and that a spreadsheet may have saved since."""
        return self.read(column)[0]

    def fits(self, cells: Cells) -> bool:
        """Return whether a column looks so much like such labels that it need not be named."""
        return False

    def type_of(self, values: Any, labels: Array) -> LabelType:
        """Return the type in which a program gave the names in these labels."""
        return "str"

    def is_mark(self, cell: Cell, no_label: NoLabel) -> bool:
        """Return whether a cell means "not labelled": by `no_label`, or else as a usual mark."""
        text = tidy(cell_text(cell))
        if no_label is None:
            return self._is_usual_mark(text)
        return without_zero_fraction(text) in {without_zero_fraction(tidy(str(mark))) for mark in no_label}

    def _is_usual_mark(self, text: str) -> bool:
        return text in USUAL_MARKS

    def without_marks(
        self, labels: Array, no_label: NoLabel, where: str, known: Collection[str] = ()
    ) -> Array:
        """Empty the labels that mean "not labelled". A usual mark that is a `known` label stays."""
        present = set(labels.tolist()) - {""}
        if no_label is None:
            present = present.difference(known)
        marks = sorted(label for label in present if self.is_mark(label, no_label))
        if marks and no_label is None:
            shown = " or ".join(map(repr, marks))
            notices.warning(
                "In %s, %s is taken to mean that there is no label.%s", where, shown, self.advice_on_marks
            )
        return np.where(np.isin(labels, marks), "", labels) if marks else labels

    def refuse_other_kinds(self, labels: Array, where: str, origin: Origin) -> None:
        """Stop at labels that look like another kind, unless the user has said what they are."""

    def names_in(self, label: str) -> list[str]:
        """Return the names of the classes or tags in a label."""
        return []

    def respelled(self, label: str, spelled: Mapping[str, str]) -> str:
        """Return the label with these spellings of its names."""
        return label

    def are_same(self, label: str, other: str) -> bool:
        """Return whether two labels differ at most in how they are written."""
        raise NotImplementedError

    def combined(self, label: str, further: str) -> str | None:
        """Return the label of an item to which two rows of one file give these, or None if they conflict."""
        return None

    def classes(
        self, labels: Array, *, named: Mapping[str, str], guesses: Array | None, where: str
    ) -> Classes:
        """Return the dataset's `classes`, or refuse labels from which nothing could be learned."""
        raise NotImplementedError

    def encoded(self, labels: Array, classes: Classes) -> Array:
        """Return the labels as a learner gets them. What stands for an unlabelled item means nothing."""
        raise NotImplementedError

    def remark_on(self, labels: Array, item_names: Array, where: str) -> None:
        """Give a notice for labels that look like mistakes."""

    def how_repeated(self, codes: Array, labels: Array) -> str | None:
        """Say how a table's column follows the labels, if it may be a copy of them."""
        n_different = len(set(labels.tolist()))
        if n_different < 2 or len(codes) < n_different + _FEW:
            return None
        pairs = set(zip(codes.tolist(), labels.tolist(), strict=True))
        if len(pairs) == len(set(codes.tolist())) == n_different:
            return f"has one value for each {'class' if self.target.is_stratified else 'label'}"
        return None
