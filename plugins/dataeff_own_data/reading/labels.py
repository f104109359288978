"""Labels as people give them. In an array of labels, "" stands for none."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices
from dataeff_own_data.reading.unpacking import is_missing

NoLabel = Sequence[str | int | float] | None
LabelType = Literal["str", "int", "bool"]
# "?", and what pandas.read_csv takes for a missing value.
_USUAL_MARKS = {"?", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "<NA>", "NULL", "null", "None"}
_USUAL_MARKS |= {sign + mark for sign in ("", "-") for mark in ("NaN", "nan", "1.#IND", "1.#QNAN")}
_MOST_GRADES = 10
MULTI_LABEL = "Multi-label data is not supported: give one class for each item."


def tidy(text: str) -> str:
    """Remove stray spaces, and join accents to their letters, which macOS stores apart."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def without_zero_fraction(text: str) -> str:
    """Turn 1.0 into 1. Three zeros stay, since 1,000 and 1.000 may be thousands."""
    return re.sub(r"^(-?\d+)[.,](?!000$)0+$", r"\1", text)


def folded(name: str) -> str:
    """Return one text for all names that differ only in case or spacing. A single letter keeps its case."""
    name = tidy(unicodedata.normalize("NFKC", name))
    return name if len(name) == 1 else re.sub(r"(?<=\D)[ _](?=.)", "", name.casefold()).rstrip(".")


def spellings(sources: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Return each name's spelling in the first source that has it. Two spellings there are refused."""
    first: dict[str, str] = {}
    found = {"": ""}
    for where, names in sources.items():
        here, settled = dict[str, str](), set(first)
        for name in sorted(set(names) - {""}):
            if (twin := here.setdefault(folded(name), name)) != name and folded(name) not in settled:
                raise InputError(
                    f"In {where}, the classes {twin!r} and {name!r} differ only in case or spacing. "
                    "Spell them alike if they are one class, and rename one if they are two."
                )
            found[name] = first.setdefault(folded(name), tidy(name))
    return found


def without_marks(labels: Array, no_label: NoLabel, where: str, classes: Collection[str] = ()) -> Array:
    """Empty the labels that mean "not labelled": `no_label`, or the usual marks that are no `classes`."""
    if no_label is not None:
        marks = {without_zero_fraction(tidy(str(mark))) for mark in no_label}
    else:
        present = set(np.unique(labels).tolist()).difference(classes)
        if marks := _USUAL_MARKS & present:
            notices.warning(
                'In %s, %s is taken to mean that there is no label. To keep it, give no_label=[""].',
                *(where, " or ".join(map(repr, sorted(marks)))),
            )
        if "-1" in present:
            notices.warning("In %s, -1 is taken as a class. If it means no label, give no_label=[-1].", where)
    return np.where(np.isin(labels, list(marks)), "", labels) if marks else labels


def typed_labels(cells: Iterable[str], where: str, rows: Sequence[int] | Array) -> Array:
    """Read labels from the cells of a column. `rows` are the cells' numbers in messages."""
    names, first, numbers = np.unique(np.array(list(cells), str), return_index=True, return_inverse=True)
    choices = list(map(_choices, names.tolist()))
    labels = [without_zero_fraction(tidy("|".join(chosen))) for chosen in choices]
    classes = set(labels) - {""}
    for label, chosen, place in zip(labels, choices, first, strict=True):
        parts = set(re.split(r"\s*[|;,]\s*" if re.search("[|;,]", label) else " ", label))
        if len(chosen) > 1 or (len(parts) > 1 and parts <= classes and not re.fullmatch(r"\d+,\d+", label)):
            raise InputError(f"{where}, row {rows[place]}: {label!r} joins several classes. {MULTI_LABEL}")
    if len(measured := [c for c in classes if re.fullmatch(r"-?\d*[.,]\d+", c)]) > _MOST_GRADES:
        raise InputError(
            f"{where} holds measurements, such as {min(measured)}. Give classes: regression is not supported."
        )
    return np.array(labels, str)[numbers]


def _choices(cell: str) -> list[str]:
    """Return the classes that a cell names. Label Studio writes several as JSON."""
    try:
        value = json.loads(cell) if cell.startswith(("{", '["')) else [cell]
    except (ValueError, RecursionError):
        return [cell]
    value = value.get("choices") if isinstance(value, dict) else value
    return list(map(str, value)) if isinstance(value, list) else [cell]


def array_labels(values: Any, count: int, what: str) -> Array:
    """Read labels from numbers, text or one-hot rows. NaN, None, `pd.NA` and "" are no label."""
    if any(isinstance(value, list | tuple | set) and len(value) != len(values[0]) for value in values):
        raise InputError(f"{what} has several labels for some items. {MULTI_LABEL}")
    labels = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if labels.ndim == 2 and len(labels) == count and labels.shape[1] > 1:
        if not np.isin(labels, (0, 1)).all() or np.any(labels.sum(1) != 1):
            raise InputError(f"{what} has shape {labels.shape}, and its rows are not one-hot. {MULTI_LABEL}")
        labels = labels.argmax(1)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(f"{what} has shape {labels.shape}. Give one label for each of the {count} items.")
    return np.array([_as_text(label, what) for label in labels.ravel().tolist()], str)


def _as_text(label: Any, what: str) -> str:
    label = label.item() if hasattr(label, "item") else label
    if isinstance(label, str | bytes):
        return label if isinstance(label, str) else label.decode(errors="backslashreplace")
    if is_missing(label):
        return ""
    if not isinstance(label, int | float) or not float(label).is_integer():
        raise InputError(f"{what} must hold whole numbers or text, not {label!r}.")
    return str(int(label))


def label_type(values: Any, labels: Array) -> LabelType:
    """Return the type of the `values` that gave these `labels`. One-hot rows count as integers."""
    given = np.asarray(values, object).reshape(len(labels), -1)[labels != ""]
    types = set(map(type, given[:, 0]))
    if any(issubclass(kind, str | bytes) for kind in types) or not types:
        return "str"
    return "bool" if types <= {bool, np.bool_} and given.shape[1] == 1 else "int"


def warn_of_misspellings(labels: Array, where: str) -> None:
    """Give a notice for each class whose name is one slip of the finger away from a much commoner one's."""
    counts, alike = Counter(labels[labels != ""].tolist()), dict[str, str]()
    for name, count in counts.most_common():
        text = folded(name)
        # Two names share one of these if a letter was dropped, added, changed or moved.
        shortened = {text, *(text[:at] + text[at + 1 :] for at in range(len(text)))} if len(text) > 2 else ()
        for other in sorted({alike.setdefault(form, name) for form in shortened}):
            if counts[other] >= 2 * count and _stem(other) != _stem(name):
                notices.warning(
                    "In %s, the class %r (%d labelled) looks like a misspelling of %r (%d).",
                    *(where, name, count, other, counts[other]),
                )


def _stem(name: str) -> str:
    """Remove what differs on purpose between names such as "grade 1", "type A" and "stage II"."""
    return re.sub(r"\d+|(?<![^\W_])([^\W_]|[IVX]+)(?![^\W_])|[-+]$", "", name)
