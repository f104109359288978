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
from dataeff_own_data.reading.targets import MULTI_LABEL, REGRESSION, Target
from dataeff_own_data.reading.unpacking import is_missing

NoLabel = Sequence[str | int | float] | None
LabelType = Literal["str", "int", "bool"]
# "?", and what pandas.read_csv takes for a missing value.
_USUAL_MARKS = {"?", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "<NA>", "NULL", "null", "None"}
_USUAL_MARKS |= {sign + mark for sign in ("", "-") for mark in ("NaN", "nan", "1.#IND", "1.#QNAN")}
_QUOTED = r"""'([^']*)'|"([^"]*)\""""


def tidy(text: str) -> str:
    """Remove stray spaces, and join accents to their letters, which macOS stores apart."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def without_zero_fraction(text: str) -> str:
    """Turn 1.0 into 1. Three zeros stay, since 1,000 and 1.000 may be thousands."""
    return re.sub(r"^(-?\d+)[.,](?!000$)0+$", r"\1", text)


def folded(name: str) -> str:
    """Return one text for all names that differ only in case or spacing. A single letter keeps its case."""
    name = tidy(unicodedata.normalize("NFKC", name))
    if len(name) == 1:
        return name
    return re.sub(r"(?<=\D)[ _](?=.)", "", name.casefold()).rstrip(".")


def spellings(sources: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Return each name's spelling in the first source that has it. Two spellings there are refused."""
    settled: dict[str, str] = {}
    spelled = {"": ""}
    for where, names in sources.items():
        new: dict[str, str] = {}
        for name in sorted(set(names) - {""}):
            key = folded(name)
            if key not in settled and new.setdefault(key, name) != name:
                raise InputError(
                    f"In {where}, the classes {new[key]!r} and {name!r} differ only in case or spacing. "
                    "Spell them alike if they are one class, and rename one if they are two."
                )
            spelled[name] = tidy(settled.get(key, name))
        settled |= new
    return spelled


def without_marks(labels: Array, no_label: NoLabel, where: str, classes: Collection[str] = ()) -> Array:
    """Empty the labels that mean "not labelled": `no_label`, or the usual marks that are no `classes`."""
    if no_label is not None:
        marks = {without_zero_fraction(tidy(str(mark))) for mark in no_label}
    else:
        present = set(np.unique(labels).tolist()).difference(classes)
        marks = _USUAL_MARKS & present
        if marks:
            notices.warning(
                'In %s, %s is taken to mean that there is no label. To keep it, give no_label=[""].',
                where,
                " or ".join(map(repr, sorted(marks))),
            )
        if "-1" in present:
            notices.warning("In %s, -1 is taken as a class. If it means no label, give no_label=[-1].", where)
    return np.where(np.isin(labels, list(marks)), "", labels) if marks else labels


def typed_labels(cells: Iterable[str], where: str, rows: Sequence[int] | Array) -> Array:
    """Read labels from the cells of a column. `rows` are the cells' numbers in messages."""
    distinct, first_rows, places = np.unique(
        np.array(list(cells), str), return_index=True, return_inverse=True
    )
    labels = []
    for cell, first_row in zip(distinct.tolist(), first_rows, strict=True):
        choices = _choices(cell)
        if len(choices) > 1:
            raise InputError(f"{where}, row {rows[first_row]}: {cell!r} names several classes. {MULTI_LABEL}")
        labels.append(without_zero_fraction(tidy("".join(choices))))
    return np.array(labels, str)[places]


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


def array_labels(values: Any, count: int, what: str, target: Target = None) -> Array:
    """Read labels from numbers, text, lists of one, or one-hot rows. NaN, None, `pd.NA` and "" are none."""
    if any(isinstance(value, list | tuple | set) for value in values):
        values = _without_lists(values, what)
    labels = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if labels.ndim == 2 and len(labels) == count and labels.shape[1] > 1:
        if not np.isin(labels, (0, 1)).all() or np.any(labels.sum(1) != 1):
            raise InputError(f"{what} has shape {labels.shape}, and its rows are not one-hot. {MULTI_LABEL}")
        labels = labels.argmax(1)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(f"{what} has shape {labels.shape}. Give one label for each of the {count} items.")
    return np.array([_as_text(label, what, target) for label in labels.ravel().tolist()], str)


def _without_lists(values: Any, what: str) -> list[Any]:
    """Unwrap lists of at most one label. Lists of one greater length stay, as they may be one-hot."""
    lists = [list(value) if isinstance(value, list | tuple | set) else [value] for value in values]
    lengths = set(map(len, lists))
    if max(lengths) <= 1:
        return [labels[0] if labels else None for labels in lists]
    if len(lengths) > 1:
        raise InputError(f"{what} has several labels for some items. {MULTI_LABEL}")
    return lists


def _as_text(label: Any, what: str, target: Target) -> str:
    if hasattr(label, "item"):
        label = label.item()
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    if is_missing(label):
        return ""
    if isinstance(label, int | float) and float(label).is_integer():
        return str(int(label))
    if isinstance(label, str) or target == "class":
        return str(label)
    raise InputError(f"{what} must hold whole numbers or text, not {label!r}. {REGRESSION}")


def label_type(values: Iterable[Any], labels: Iterable[str]) -> LabelType:
    """Return the type of the `values` that gave these `labels`. One-hot rows count as integers."""
    given = [(np.asarray(value), label) for value, label in zip(values, labels, strict=True) if label]
    if not given or any(value.dtype.kind not in "biuf" or "." in label for value, label in given):
        return "str"
    return "bool" if all(value.dtype == bool and value.size == 1 for value, _ in given) else "int"


def warn_of_misspellings(labels: Array, where: str) -> None:
    """Give a notice for each class whose name is one slip of the finger away from a much commoner one's."""
    counts = Counter(labels[labels != ""].tolist())
    commonest_with_form: dict[str, str] = {}
    for name, count in counts.most_common():
        text = folded(name)
        if len(text) <= 2:
            continue
        # Two names share one of these forms if a letter was dropped, added, changed or moved.
        forms = {text, *(text[:at] + text[at + 1 :] for at in range(len(text)))}
        for other in sorted({commonest_with_form.setdefault(form, name) for form in forms}):
            if counts[other] >= 2 * count and _stem(other) != _stem(name):
                notices.warning(
                    f"In {where}, the class {name!r} ({count} labelled) "
                    f"looks like a misspelling of {other!r} ({counts[other]})."
                )


def _stem(name: str) -> str:
    """Remove what differs on purpose between names such as "grade 1", "type A" and "stage II"."""
    return re.sub(r"\d+|(?<![^\W_])([^\W_]|[IVX]+)(?![^\W_])|[-+]$", "", name)
