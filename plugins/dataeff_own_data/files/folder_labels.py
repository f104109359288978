"""The labels and groups of a folder's images."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.data import notices
from dataeff_own_data.files.label_files import LabelFile
from dataeff_own_data.files.layout import ImageFile, require_class_folders
from dataeff_own_data.files.overlay import Labelling, with_labels
from dataeff_own_data.reading.labels import NoLabel, folded
from dataeff_own_data.reading.notation import Notation


def folder_labels(
    root: Path, images: list[ImageFile], files: Sequence[LabelFile], notation: Notation, no_label: NoLabel
) -> Labelling:
    """Return each image's label. Sub-folders can only be classes, so numbers and tags come from files."""
    has_classes = notation.target.is_stratified
    if not (has_classes and _folders_are_classes(images, files)):
        if any(image.class_name for image in images):
            reason = (
                "the files name others" if has_classes else f"{notation.target.plural} come from labels=[...]"
            )
            notices.warning("The sub-folders of %s are not taken as classes: %s.", root, reason)
        return with_labels([""] * len(images), files, notation=notation, sources={}, no_label=no_label)
    require_class_folders(root, images)
    folder_names = np.array([image.class_name for image in images])
    # The name of a folder was chosen on purpose, so the usual marks do not apply.
    known = notation.without_marks(folder_names, no_label or (), str(root)).tolist()
    sources: dict[str, list[str]] = defaultdict(list, {str(root): []})
    for image, label in zip(images, known, strict=True):
        where = str(root) if image.split == "train" else f"the {image.split} folder of {root}"
        sources[where].append(label)
    return with_labels(known, files, notation=notation, sources=sources, no_label=no_label)


def _folders_are_classes(images: list[ImageFile], files: Sequence[LabelFile]) -> bool:
    """They are, unless the files know of other classes."""
    if not files:
        return True
    folders = {folded(name) for name in {image.class_name for image in images} - {""}}
    labelled = [(entry, row) for file in files for entry, row in file.entries if entry.label]
    labels_in_folders = {folded(entry.label) for entry, row in labelled if images[row].class_name}
    are_lists = all(file.is_list for file in files)
    if labels_in_folders and not are_lists:
        return labels_in_folders <= folders
    shares_a_class = any(folded(entry.label) in folders for entry, _ in labelled)
    return shares_a_class or bool(folders and are_lists and not labels_in_folders)


def folder_groups(
    pattern: str | None, images: list[ImageFile], files: Sequence[LabelFile], labels: Array
) -> Array | None:
    """Return each image's group: from the files' column named `pattern`, or else from the image's name."""
    if pattern is None:
        return None
    if any(file.has_groups for file in files):
        group_of = {row: entry.group for file in files for entry, row in file.entries if entry.group}
        return np.array([group_of.get(row, "") for row in range(len(images))], str)
    groups = []
    for image, label in zip(images, labels, strict=True):
        match = re.search(pattern, image.name)
        group = match[min(1, match.re.groups)] if match else ""
        if label and not group:
            nor_a_column = ", and is no column of the labels" if files else ""
            raise InputError(
                f"The groups pattern {pattern!r} finds no group in the name of {image.path}{nor_a_column}."
            )
        groups.append(group or "")
    return np.array(groups, str)
