"""What the arrays of an .npz file may be called."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dataeff_core import InputError

_SPLITS = {
    "train": ("train",),
    "validation": ("val", "valid"),
    "test": ("test",),
    "unlabelled": ("unlabelled", "unlabeled"),
}
_INPUTS = ("x", "X", "images", "embeddings", "features")
_LABELS = ("y", "Y", "labels")
_GROUPS = ("groups",)


def _spellings(roles: Sequence[str], split: str) -> list[str]:
    """Return names such as x_train and train_x."""
    return [
        name for word in _SPLITS[split] for role in roles for name in (f"{role}_{word}", f"{word}_{role}")
    ]


_ROLES = (*_INPUTS, *_LABELS, *_GROUPS)
ALL_NAMES = {*_ROLES, *(name for split in _SPLITS for name in _spellings(_ROLES, split))}


class SplitNames(NamedTuple):
    """The names of one split's arrays."""

    inputs: str
    labels: str | None
    groups: str | None


def array_names(path: Path, present: Sequence[str]) -> dict[str, SplitNames]:
    """Return the names of the arrays of each split that the file has."""
    has_bare_names = set(_spellings(_INPUTS, "train")).isdisjoint(present)

    def find(roles: Sequence[str], split: str) -> list[str]:
        names = roles if split == "train" and has_bare_names else _spellings(roles, split)
        return [name for name in names if name in present]

    found = {}
    for split, (word, *_) in _SPLITS.items():
        inputs, labels, groups = (find(roles, split) for roles in (_INPUTS, _LABELS, _GROUPS))
        if split != "train" and not inputs and not labels:
            continue
        may_lack_labels = split == "unlabelled" or (split == "train" and len(present) == 1)
        if len(inputs) != 1 or len(labels) > 1 or not (labels or may_lack_labels):
            raise InputError(
                f"{path} needs x_{word} and y_{word}, or {word}_images and {word}_labels. "
                f"It has: {', '.join(present) or 'no arrays'}."
            )
        found[split] = SplitNames(inputs[0], next(iter(labels), None), next(iter(groups), None))
    misnamed = [name for name in present if "test" in name.lower() and name not in ALL_NAMES]
    if misnamed and "test" not in found:
        raise InputError(f"{path} has {', '.join(misnamed)}. Name a test set x_test and y_test.")
    return found


def inputs_name(path: Path, present: Sequence[str]) -> str:
    """Return the name of the array that holds the items, in a file of new ones."""
    names = present if len(present) == 1 else [name for name in present if name in _INPUTS]
    if len(names) != 1:
        raise InputError(f"{path} needs one array, or one named x. It has: {', '.join(present)}.")
    return names[0]
