"""The labels and groups of a folder's images."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.data import notices
from dataeff_own_data.files.label_files import LabelFile, with_labels
from dataeff_own_data.files.layout import Found, require_class_folders
from dataeff_own_data.reading import NoLabel, folded, without_marks


def folder_labels(
    root: Path, found: list[Found], files: Sequence[LabelFile], no_label: NoLabel
) -> tuple[Array, Array]:
    """Return each image's label, and whether a selector chose it."""
    if not _folders_are_classes(found, files):
        if any(item.class_name for item in found):
            notices.warning("The sub-folders of %s are not taken as classes: the files name others.", root)
        return with_labels({}, [""] * len(found), files, no_label)
    require_class_folders(root, found)
    # The name of a folder was chosen on purpose, so the usual marks do not apply.
    known = without_marks(np.array([item.class_name for item in found]), no_label or (), str(root)).tolist()
    sources: dict[str, list[str]] = defaultdict(list, {str(root): []})
    for item, label in zip(found, known, strict=True):
        sources[str(root) if item.split == "train" else f"the {item.split} folder of {root}"].append(label)
    return with_labels(sources, known, files, no_label)


def _folders_are_classes(found: list[Found], files: Sequence[LabelFile]) -> bool:
    """They are, unless the files know of other classes."""
    folders = {folded(name) for name in {item.class_name for item in found} - {""}}
    pairs = [pair for file in files for pair in zip(file.rows, file.labels, strict=True) if pair[1]]
    inside = {folded(label) for row, label in pairs if found[row].class_name}
    are_lists = all(file.is_list for file in files)
    if inside and not are_lists:
        return inside <= folders
    shares_a_class = any(folded(label) in folders for label in {label for _, label in pairs})
    return not files or shares_a_class or bool(folders and are_lists and not inside)


def folder_groups(
    pattern: str | None, found: list[Found], files: Sequence[LabelFile], labels: Array
) -> Array | None:
    if pattern is None:
        return None
    groups = [""] * len(found)
    if columns := [zip(file.rows, file.groups, strict=True) for file in files if file.groups is not None]:
        for row, group in (pair for column in columns for pair in column):
            groups[row] = group or groups[row]
        return np.array(groups, str)
    for row, item in enumerate(found):
        match = re.search(pattern, item.name)
        groups[row] = (match and match[min(1, match.re.groups)]) or ""
        if labels[row] and not groups[row]:
            column = ", and is no column of the labels" if files else ""
            raise InputError(
                f"The groups pattern {pattern!r} finds no group in the name of {item.path}{column}."
            )
    return np.array(groups, str)
