"""Lays the labels of files over those that a dataset has of its own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices
from dataeff_own_data.files.label_files import LabelFile
from dataeff_own_data.files.list_format import LabelRow
from dataeff_own_data.reading.labels import NoLabel, spellings
from dataeff_own_data.reading.notation import Notation


class Labelling(NamedTuple):
    """Each item's label, whether a selector chose the item, and the notation after the last file."""

    labels: Array
    chosen: Array
    notation: Notation


def with_labels(
    known: Sequence[str],
    files: Sequence[LabelFile],
    *,
    notation: Notation,
    sources: Mapping[str, Iterable[str]],
    no_label: NoLabel,
) -> Labelling:
    """Return the `known` labels with the files' laid over them.

    `sources` tell where the known labels stand. A name is spelled as in the first source or file that has it.
    """
    if files:
        notation = files[-1].notation
    given = []
    for file in files:
        typed = np.array([entry.label for entry, _ in file.entries], object)
        given.append(notation.without_marks(typed, no_label, str(file.path), known=set(known)).tolist())
    by_source = {**sources, **{str(file.path): labels for file, labels in zip(files, given, strict=True)}}
    names = {
        where: [name for label in set(labels) for name in notation.names_in(label)]
        for where, labels in by_source.items()
    }
    spelled = spellings(names, notation.noun)
    respelled = {label: notation.respelled(label, spelled) for label in set(known).union(*given)}

    labels = [respelled[label] for label in known]
    chosen = np.zeros(len(known), bool)
    for file, new_labels in zip(files, given, strict=True):
        _apply(file, [respelled[label] for label in new_labels], labels, chosen)
    return Labelling(np.array(labels, object), chosen, notation)


def _apply(file: LabelFile, new_labels: Sequence[str], labels: list[str], chosen: Array) -> None:
    """Write a file's labels into `labels` and `chosen`."""
    changes = []
    for row, (entry, label) in _by_item(file, new_labels).items():
        if labels[row] and not file.notation.are_same(labels[row], label):
            if entry.may_be_stale:
                raise InputError(
                    f"{file.path}, row {entry.line} gives {entry} the label {label!r}, and a newer file "
                    f"gives it {labels[row]!r}. Delete that row if it is outdated, or save the list again."
                )
            changes.append(f"row {entry.line} turns {labels[row]!r} into {label!r}")
        # A correction changes the label, and not how the item came to be labelled.
        if entry.is_chosen and (not labels[row] or file.says_how_chosen):
            chosen[row] = True
        labels[row] = label
    if changes:
        count = "an earlier label" if len(changes) == 1 else f"{len(changes)} earlier labels"
        notices.warning("%s replaces %s: %s.", file.path, count, ", ".join(changes[:3]))


def _by_item(file: LabelFile, labels: Sequence[str]) -> dict[int, tuple[LabelRow, str]]:
    """Return for each item the file's first row on it, and the label that all its rows give."""
    by_item: dict[int, tuple[LabelRow, str]] = {}
    for (entry, row), label in zip(file.entries, labels, strict=True):
        if not label:
            continue
        first, earlier = by_item.setdefault(row, (entry, label))
        combined = label if label == earlier else file.notation.combined(earlier, label)
        if combined is None:
            raise InputError(
                f"{file.path}: row {first.line} gives an item the label {earlier!r}, and row "
                f"{entry.line} gives it {label!r}. Keep one.{file.notation.advice_on_two}"
            )
        by_item[row] = attrs.evolve(first, is_chosen=first.is_chosen or entry.is_chosen), combined
    return by_item
