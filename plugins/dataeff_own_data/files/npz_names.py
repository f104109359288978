"""What the arrays of an .npz file may be called."""

from collections.abc import Sequence
from pathlib import Path

from dataeff_core import InputError

_SPLITS = {
    "train": ("train",),
    "validation": ("val", "valid"),
    "test": ("test",),
    "unlabelled": ("unlabelled", "unlabeled"),
}
_ROLES = (("x", "X", "images", "embeddings", "features"), ("y", "Y", "labels"), ("groups",))
_NAMES = {
    split: [
        [name for word in words for role in roles for name in (f"{role}_{word}", f"{word}_{role}")]
        for roles in _ROLES
    ]
    for split, words in _SPLITS.items()
}
ALL_NAMES = {name for of_split in (_ROLES, *_NAMES.values()) for names in of_split for name in names}


def array_names(path: Path, present: Sequence[str]) -> dict[str, tuple[str, str | None, str | None]]:
    """For each split that the file has: its inputs, labels and groups."""
    found = {}
    is_bare = not set(_NAMES["train"][0]).intersection(present)
    for split, of_split in (_NAMES | ({"train": list(map(list, _ROLES))} if is_bare else {})).items():
        inputs, labels, groups = ([name for name in names if name in present] for names in of_split)
        if split != "train" and not inputs and not labels:
            continue
        may_lack_labels = split == "unlabelled" or (split == "train" and len(present) == 1)
        if len(inputs) != 1 or len(labels) > 1 or not (labels or may_lack_labels):
            word = _SPLITS[split][0]
            raise InputError(
                f"{path} needs x_{word} and y_{word}, or {word}_images and {word}_labels. "
                f"It has: {', '.join(present) or 'no arrays'}."
            )
        found[split] = inputs[0], next(iter(labels), None), next(iter(groups), None)
    if "test" not in found and (odd := [n for n in present if "test" in n.lower() and n not in ALL_NAMES]):
        raise InputError(f"{path} has {', '.join(odd)}. Name a test set x_test and y_test.")
    return found


def inputs_name(path: Path, present: Sequence[str]) -> str:
    """In a file of new items."""
    names = present if len(present) == 1 else [name for name in present if name in _ROLES[0]]
    if len(names) != 1:
        raise InputError(f"{path} needs one array, or one named x. It has: {', '.join(present)}.")
    return names[0]
