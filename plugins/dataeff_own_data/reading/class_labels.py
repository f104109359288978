"""Labels that are classes."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices
from dataeff_core.contract import CLASS
from dataeff_own_data.reading.cells import cell_text
from dataeff_own_data.reading.classes import Classes
from dataeff_own_data.reading.labels import LabelType, NoLabel, folded, tidy, without_zero_fraction
from dataeff_own_data.reading.notation import LabelArray, LabelColumn, Notation, Origin
from dataeff_own_data.reading.targets import (
    IF_NUMBERS,
    IF_TAGS,
    MissingParameters,
    refuse_measurements,
    refuse_tags,
)
from dataeff_own_data.reading.unpacking import is_missing

_QUOTED = r"""'([^']*)'|"([^"]*)\""""
_PRINTED_LIST = re.compile(r"""\[['"].*['"]\]""")
_LISTS = (list, tuple, set, frozenset, np.ndarray)


@attrs.frozen(kw_only=True)
class ClassNotation(Notation):
    """A cell holds the name of a class, or a list with that one name."""

    target = CLASS
    noun = "class"
    advice_on_marks = ' To keep it, give no_label=[""].'
    advice_on_two = f" {IF_TAGS}"

    is_stated: bool = False
    """Whether the user has said that the labels are classes, whatever they look like."""

    def read(self, column: LabelColumn) -> tuple[Array, Self]:
        labels = {}
        for cell, row in column.distinct():
            text = tidy(cell_text(cell))
            choices = _choices(text)
            if len(choices) > 1:
                error = column.error(row, f"{text[:200]!r} names several classes. {IF_TAGS}")
                raise MissingParameters(str(error), target="tags")
            column.require_short(text, row)
            labels[cell] = without_zero_fraction(tidy("".join(choices)))
        return column.spread(labels).astype(str), self

    def read_values(self, given: LabelArray) -> tuple[Array, Self]:
        labels = array_labels(given.values, given.count, given.what, takes_fractions=self.is_stated)
        if any(map(_PRINTED_LIST.fullmatch, set(labels.tolist()))):  # as pandas reads a CSV file's lists
            return self.read(given.as_column(labels.tolist()))
        return labels, self

    def type_of(self, values: Iterable[Any], labels: Iterable[str]) -> LabelType:
        """One-hot rows count as integers."""
        given = [(np.asarray(value), label) for value, label in zip(values, labels, strict=True) if label]
        if not given or any(value.dtype.kind not in "biuf" or "." in label for value, label in given):
            return "str"
        return "bool" if all(value.dtype == bool and value.size == 1 for value, _ in given) else "int"

    def without_marks(
        self, labels: Array, no_label: NoLabel, where: str, known: Collection[str] = ()
    ) -> Array:
        if no_label is None and "-1" not in known and np.any(labels == "-1"):
            notices.warning("In %s, -1 is taken as a class. If it means no label, give no_label=[-1].", where)
        return super().without_marks(labels, no_label, where, known)

    def refuse_other_kinds(self, labels: Array, where: str, origin: Origin) -> None:
        if self.is_stated:
            return
        refuse_tags(labels, where)
        if origin != "folders":
            refuse_measurements(labels, where, may_be_codes=origin == "array")

    def names_in(self, label: str) -> list[str]:
        return [label] if label else []

    def respelled(self, label: str, spelled: Mapping[str, str]) -> str:
        return spelled[label]

    def are_same(self, label: str, other: str) -> bool:
        return folded(label) == folded(other)

    def classes(
        self, labels: Array, *, named: Mapping[str, str], guesses: Array | None, where: str
    ) -> Classes:
        classes = Classes.of(labels, named=named, guesses=guesses, where=where)
        if len(classes.names) < 2 and np.all(labels != ""):
            raise InputError(f"{where} needs two or more classes, and has only {list(classes.names)}.")
        return classes

    def encoded(self, labels: Array, classes: Classes) -> Array:
        return classes.number_labels(labels, self.noun)


def _choices(cell: str) -> list[str]:
    """Return the classes that a cell names. Tools write them as lists: in JSON, or as Python prints them."""
    if not cell.startswith(("[", "{")):
        return [cell]
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        is_list = re.fullmatch(r"\[[\s,]*\]|\{[\s,]*\}", re.sub(_QUOTED, "", cell))
        return ["".join(groups) for groups in re.findall(_QUOTED, cell)] if is_list else [cell]
    if isinstance(value, dict):
        value = value.get("choices")  # Label Studio's form
    return [str(choice) for choice in value if choice is not None] if isinstance(value, list) else [cell]


def array_labels(values: Any, count: int, what: str, *, takes_fractions: bool = False) -> Array:
    """Read names from numbers, text, lists of one, or one-hot rows. NaN, None, `pd.NA` and "" are none."""
    if getattr(values, "ndim", 1) == 1 and any(map(_is_list, values)):
        values = _without_lists(values, what)
    labels = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if labels.ndim == 2 and len(labels) == count and labels.shape[1] > 1:
        if not np.isin(labels, (0, 1)).all() or np.any(labels.sum(1) != 1):
            problem = f"{what} has shape {labels.shape}, and its rows are not one-hot."
            raise MissingParameters(f"{problem} {IF_TAGS}", target="tags")
        labels = labels.argmax(1)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(f"{what} has shape {labels.shape}. Give one label for each of the {count} items.")
    return np.array([_as_text(label, what, takes_fractions) for label in labels.ravel().tolist()], str)


def _is_list(value: Any) -> bool:
    return isinstance(value, _LISTS) and getattr(value, "ndim", 1) > 0


def _without_lists(values: Any, what: str) -> list[Any]:
    """Unwrap lists of at most one label. Lists of one greater length stay, as they may be one-hot."""
    lists = [list(value) if _is_list(value) else [value] for value in values]
    lengths = set(map(len, lists))
    if max(lengths) <= 1:
        return [labels[0] if labels else None for labels in lists]
    if len(lengths) > 1:
        raise MissingParameters(f"{what} has several labels for some items. {IF_TAGS}", target="tags")
    return lists


def _as_text(label: Any, what: str, takes_fractions: bool) -> str:
    if hasattr(label, "item"):
        label = label.item()
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    if is_missing(label):
        return ""
    if isinstance(label, int | float) and float(label).is_integer():
        return str(int(label))
    if isinstance(label, str) or takes_fractions:
        return str(label)
    problem = f"{what} holds {label!r}, and classes are whole numbers or text."
    raise MissingParameters(f"{problem} {IF_NUMBERS}", target="number")
