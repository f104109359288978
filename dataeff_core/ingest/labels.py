"""Labels as people give them. In an array of labels, "" stands for none."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from dataeff_core.base.errors import InputError, notices
from dataeff_core.contract.samples import Array

_NO_LABEL = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "?"}
_MOST_GRADES = 10
_MULTI_LABEL = "Multi-label data is not supported: give one class for each item."


def tidy(text: str) -> str:
    """Without stray spaces. macOS stores an accent apart from its letter, which makes no other name."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def folded(name: str) -> str:
    """The same for names that differ only in case or spacing. In a single letter, the case is meant."""
    name = tidy(unicodedata.normalize("NFKC", name))
    return name if len(name) == 1 else re.sub(r"(?<=\D)[ _](?=.)", "", name.casefold()).rstrip(".")


def spellings(sources: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Each name's spelling in the first source that has it. Two spellings there are ambiguous."""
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


def typed_labels(cells: Iterable[str], where: str) -> Array:
    """From the cells of a column."""
    names, numbers = np.unique(np.array(list(cells), str), return_inverse=True)
    labels = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", tidy(name)) for name in names.tolist()]
    if absent := _NO_LABEL.intersection(labels):
        notices.warning("In %s, %r is taken to mean that there is no label.", where, min(absent))
    labels = ["" if label in absent else label for label in labels]
    classes = set(labels) - {""}
    for label in sorted(classes):
        parts = set(re.split(r"\s*[|;,]\s*" if re.search("[|;,]", label) else " ", label))
        if len(parts) > 1 and parts <= classes and not re.fullmatch(r"\d+,\d+", label):
            raise InputError(f"In {where}, the label {label!r} joins several classes. {_MULTI_LABEL}")
    if len(measured := [c for c in classes if re.fullmatch(r"-?\d*[.,]\d+", c)]) > _MOST_GRADES:
        raise InputError(
            f"{where} holds measurements, such as {min(measured)}. Give classes: regression is not supported."
        )
    return np.array(labels, str)[numbers]


def array_labels(values: Any, count: int, what: str) -> Array:
    """From numbers, text or one-hot rows. NaN, None and "" are no label."""
    if any(isinstance(value, list | tuple | set) and len(value) != len(values[0]) for value in values):
        raise InputError(f"{what} has several labels for some items. {_MULTI_LABEL}")
    labels = np.asarray(values, object if isinstance(values, list | tuple) else None)
    if labels.ndim == 2 and len(labels) == count and labels.shape[1] > 1:
        if not np.isin(labels, (0, 1)).all() or np.any(labels.sum(1) != 1):
            raise InputError(f"{what} has shape {labels.shape}, and its rows are not one-hot. {_MULTI_LABEL}")
        labels = labels.argmax(1)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(f"{what} has shape {labels.shape}. Give one label for each of the {count} items.")
    return np.array([_as_text(label, what) for label in labels.ravel().tolist()], str)


def _as_text(label: Any, what: str) -> str:
    label = label.item() if hasattr(label, "item") else label
    if isinstance(label, str | bytes):
        return label if isinstance(label, str) else label.decode(errors="backslashreplace")
    if label is None or label != label:
        return ""
    if not isinstance(label, int | float) or not float(label).is_integer():
        raise InputError(f"{what} must hold whole numbers or text, not {label!r}.")
    return str(int(label))


def class_names(labels: Array) -> list[str]:
    names = sorted(set(labels.tolist()) - {""})
    return sorted(names, key=int) if all(re.fullmatch("-?[0-9]{1,18}", name) for name in names) else names
