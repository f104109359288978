"""The labels and groups of a folder's images."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.ingest import folded
from dataeff_files.label_files import LabelFile, with_labels
from dataeff_files.layout import Found, require_class_folders


def folder_labels(root: Path, found: list[Found], files: Sequence[LabelFile]) -> Array:
    if not _folders_are_classes(found, files):
        return with_labels({}, [""] * len(found), files)
    require_class_folders(root, found)
    sources: dict[str, list[str]] = defaultdict(list, {str(root): []})
    for item in found:
        where = str(root) if item.split == "train" else f"the {item.split} folder of {root}"
        sources[where].append(item.class_name)
    return with_labels(sources, [item.class_name for item in found], files)


def _folders_are_classes(found: list[Found], files: Sequence[LabelFile]) -> bool:
    """They are, unless the files label what is in them, or know of quite other classes."""
    if any(found[row].class_name for file in files for row in file.rows):
        return False
    folders = {folded(name) for name in {item.class_name for item in found} - {""}}
    named = {folded(label) for file in files for label in set(file.labels)}
    return not files or bool(folders & named or (folders and all(file.is_suggested for file in files)))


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
