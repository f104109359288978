"""All of a user's items, as a reader found them, and the dataset that they make."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, InputError, Samples
from dataeff_core.base import fingerprint, notices
from dataeff_core.data import all_alike
from dataeff_own_data.reading.holdout import carve
from dataeff_own_data.reading.labels import LabelType, class_names, warn_of_misspellings
from dataeff_own_data.reading.new_items import Items, LabellableData
from dataeff_own_data.reading.readers import Reader

ReadFile = Callable[[Path, Reader], Items]


@attrs.frozen(eq=False, kw_only=True, repr=False)
class UserData(LabellableData):
    """A user's own dataset, with what `suggest`, `review` and a saved model need to know of it."""

    reader: Reader
    labelled_names: Array
    """In the order of the splits: training, validation, test."""
    chosen: Array
    """Whether each of those was picked to be labelled by a selector, and so not at random."""
    label_type: LabelType = "str"
    index: Array | None = None
    """The index of the DataFrame or Series whose rows are the items."""
    cells: Callable[[Sequence[Any]], list[dict[str, Any]]] | None = None
    """Gives the named items' rows of the table, as a list shows them."""


@attrs.frozen(eq=False, kw_only=True)
class Collection:
    """Each array has one entry for each item. Vectors may hold NaN for what is missing."""

    where: str
    names: Array
    images: Array
    labels: Array
    """Class names; "" for none."""
    splits: Array
    """"train", "validation" or "test"."""
    keys: Array
    """A digest of the item alone, which other items do not change."""
    groups: Array | None = None
    chosen: Array | None = None
    """Whether a selector picked the item to be labelled."""

    def as_data(
        self, reader: Reader, read_file: ReadFile | None = None, *, keep_order: bool = False, **extras: Any
    ) -> UserData:
        """Split the items into a dataset. `extras` are further fields of `UserData`.

        They are ordered by content by default, so that names and places change no draw, and the classes mix.
        """
        classes, labelled = class_names(self.labels), self.labels != ""
        if len(classes) < 2 and labelled.all():
            raise InputError(f"{self.where} needs two or more classes, and has only {classes}.")
        if all_alike(self.images):
            raise InputError(f"All {len(self.images):,} items of {self.where} come out alike, or blank.")
        warn_of_misspellings(self.labels, self.where)
        number_of = {name: number for number, name in enumerate(classes)}
        numbers = np.array([number_of.get(label, -1) for label in self.labels.tolist()], np.int64)
        groups, splits = self._groups(labelled), np.where(labelled, self.splits, "unlabelled")
        order = np.lexsort((*([] if groups is None else [groups]), numbers, self.keys))
        order = np.arange(len(order)) if keep_order else order
        if carved := "test" not in splits:
            rows = order[splits[order] == "train"]
            units = _told_apart(self.keys[rows]) if groups is None else groups[rows]
            splits[rows[carve(numbers[rows], units)]] = "test"
        self._check_classes(classes, splits, groups, carved)
        images = self.images
        if images.ndim == 2:
            reader = attrs.evolve(reader, fillers=_medians(images[(splits == "train") | ~labelled]))
            images = reader.filled(images)

        def samples(split: str) -> Samples:
            rows = order[splits[order] == split]
            return Samples(images[rows], numbers[rows], None if groups is None else groups[rows])

        rest = order[~labelled[order]]
        known = np.concatenate([order[splits[order] == split] for split in ("train", "validation", "test")])
        content = [self.keys, numbers, splits, *([] if groups is None else [groups])]
        return UserData(
            classes,
            samples("train"),
            samples("test") or None,
            samples("validation") or None,
            carved_test=carved,
            # Decoders differ in the last bit, so the keys identify images, and not their pixels.
            fingerprint=fingerprint(*classes, str(images.shape), *(part[order] for part in content)),
            unlabelled=images[rest] if len(rest) else None,
            unlabelled_names=np.array(self.names[rest].tolist()),
            unlabelled_groups=None if groups is None else groups[rest],
            read_new=functools.partial(_read_new, reader, read_file),
            reader=reader,
            labelled_names=self.names[known],
            chosen=np.zeros(len(known), bool) if self.chosen is None else self.chosen[known],
            **extras,
        )

    def _groups(self, labelled: Array) -> Array | None:
        distinct = len(np.unique(self.keys))
        # In a table of a few coarse columns, equal rows are different cases.
        has_copies = distinct < len(self.keys) and (self.images.ndim != 2 or 2 * distinct >= len(self.keys))
        if has_copies:
            count = len(self.keys) - distinct
            notices.warning("%d items of %s are exact copies, which can flatter a score.", count, self.where)
        if self.groups is None:
            return self.keys if has_copies else None  # no split made here parts them
        if len(lone := self.names[labelled & (self.groups == "")]):
            notices.warning("%d items have no group, such as %s. Each counts as one.", len(lone), lone[0])
        groups, first = np.where(self.groups == "", self.keys, self.groups), dict[str, int]()
        for row in np.flatnonzero(labelled).tolist():
            if self.splits[other := first.setdefault(groups[row], row)] != self.splits[row]:
                raise InputError(
                    f"The group {str(groups[row])!r} is on both sides of a split: "
                    f"{self.names[other]} and {self.names[row]}."
                )
        return groups

    def _check_classes(self, classes: list[str], splits: Array, groups: Array | None, carved: bool) -> None:
        trained, tested = (set(self.labels[splits == split].tolist()) for split in ("train", "test"))
        if untrained := [name for name in classes if name not in trained]:
            raise InputError(f"The class {untrained[0]!r} has no training image.")
        if carved and tested and (untested := [name for name in classes if name not in tested]):
            rows = np.flatnonzero(self.labels == untested[0])
            why = "has a single item"
            if groups is not None and len(rows) > 1:
                why = f"lies in too few groups ({', '.join(np.unique(groups[rows])[:3])})"
            others = f", and so do {len(untested) - 1} more" if len(untested) > 1 else ""
            notices.warning("The class %r %s%s. No test can show it learned.", untested[0], why, others)


def _read_new(reader: Reader, read_file: ReadFile | None, source: Any) -> Items:
    if read_file and isinstance(source, str | Path):
        return read_file(Path(source), reader)
    return reader.read(source)


def _told_apart(keys: Array) -> Array:
    seen, units = Counter[str](), []
    for key in keys.tolist():
        units.append(f"{key} {seen[key]}" if seen[key] else key)
        seen[key] += 1
    return np.array(units, str)


def _medians(vectors: Array) -> tuple[float, ...]:
    known = (column[~np.isnan(column)] for column in vectors.T)
    return tuple(float(np.median(values)) if len(values) else 0.0 for values in known)
