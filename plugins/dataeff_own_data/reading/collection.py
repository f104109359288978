"""All of a user's items, as a reader found them, and the dataset that they make."""

import functools
from collections import Counter
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, InputError, Samples
from dataeff_core.base import fingerprint, notices
from dataeff_core.data import all_alike
from dataeff_own_data.reading.class_labels import ClassNotation
from dataeff_own_data.reading.classes import Classes
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.holdout import carve
from dataeff_own_data.reading.labels import warn_of_misspellings
from dataeff_own_data.reading.notation import Notation, Origin
from dataeff_own_data.reading.readers import Reader
from dataeff_own_data.reading.user_data import ReadFile, UserData, read_source
from dataeff_own_data.reading.wording import counted

_LABELLED_SPLITS = ("train", "validation", "test")


@attrs.frozen(eq=False, kw_only=True)
class Collection:
    """A user's items before they are split. Each array has one entry for each item."""

    where: str
    """Names the data in messages."""
    names: Array
    images: Array
    """The items, of any kind. Vectors may hold NaN for what is missing."""
    labels: Array
    """As the `notation` has read them; "" for none."""
    splits: Array
    """"train", "validation" or "test"."""
    keys: Array
    """A digest of the item alone, which other items do not change."""
    groups: Array | None = None
    chosen: Array | None = None
    """Whether a selector picked the item to be labelled."""
    classes: Mapping[str, str] = attrs.Factory(dict)
    """The classes that the user has named, each with its description or ""."""
    guesses: Array | None = None
    """Weak labels: class names, or "" for none."""
    notation: Notation = attrs.Factory(ClassNotation)
    labels_from: Origin = "array"
    digest: str | None = None
    """Identifies the items and their labels. By default it follows from `keys`."""

    def as_data(
        self, reader: Reader, read_file: ReadFile | None = None, *, keep_order: bool = False, **extras: Any
    ) -> UserData:
        """Split the items into a dataset. `extras` are further fields of `UserData`.

        They are ordered by content by default, so that names and places change no draw, and the classes mix.
        """
        notation = self.notation
        if not self.classes:
            notation.refuse_other_kinds(self.labels, self.where, self.labels_from)
        classes = notation.classes(self.labels, named=self.classes, guesses=self.guesses, where=self.where)
        labels = notation.encoded(self.labels, classes)
        strata = np.where(self.labels != "", notation.target.strata(labels), -1)
        self._check_content()
        has_copies = self._has_copies()
        groups = self._groups(has_copies)

        splits = np.where(strata >= 0, self.splits, "unlabelled")
        copies_test_items = has_copies and self._remove_copies_of_test_items(splits, strata)
        if self.groups is not None and groups is not None:
            self._check_groups(groups, splits)

        order = np.arange(len(labels)) if keep_order else self._order_by_content(strata, groups)
        carves_test = "test" not in splits
        if carves_test:
            rows = order[splits[order] == "train"]
            units = _numbered_copies(self.keys[rows]) if groups is None else groups[rows]
            splits[rows[carve(strata[rows], units)]] = "test"
        if notation.target.is_stratified:
            self._check_classes(classes, labels, splits, groups, carves_test)
        elif "train" not in splits and "unlabelled" not in splits:
            raise InputError(f"{self.where} has test items, and none to train on.")

        items = self.images
        if items.ndim == 2:
            reader = reader.with_fillers(items[np.isin(splits, ("train", "unlabelled"))])
            items = reader.filled(items)

        rows_of = {split: order[splits[order] == split] for split in (*_LABELLED_SPLITS, "unlabelled")}
        labelled = np.concatenate([rows_of[split] for split in _LABELLED_SPLITS])
        unlabelled = rows_of["unlabelled"]
        guesses = None if self.guesses is None else classes.number_guesses(self.guesses[unlabelled])

        columns = reader.layout if isinstance(reader, TableReader) else ()

        def samples(split: str) -> Samples:
            rows = rows_of[split]
            return Samples(items[rows], labels[rows], None if groups is None else groups[rows])

        # Decoders differ in the last bit, so the keys identify images, and not their pixels.
        content = [self.keys, labels, splits] if groups is None else [self.keys, labels, splits, groups]
        digest = self.digest or fingerprint(*classes.names, str(items.shape), *(p[order] for p in content))
        if self.classes or guesses is not None or copies_test_items:
            digest = fingerprint(digest, repr(classes), splits[order], "" if guesses is None else guesses)

        return UserData(
            classes=classes.names,
            target=notation.target,
            notation=notation,
            train=samples("train"),
            test=samples("test") or None,
            validation=samples("validation") or None,
            carved_test=carves_test,
            fingerprint=digest,
            unlabelled=items[unlabelled] if len(unlabelled) else None,
            unlabelled_names=np.array(self.names[unlabelled].tolist()),
            unlabelled_groups=None if groups is None else groups[unlabelled],
            descriptions=classes.descriptions,
            guesses=guesses if len(unlabelled) else None,
            read_new=functools.partial(read_source, reader, read_file),
            reader=reader,
            read_file=read_file,
            inputs="rows" if any(column.kind == "text" for column in columns) else None,
            columns=columns,
            labelled_names=self.names[labelled],
            chosen=np.zeros(len(labelled), bool) if self.chosen is None else self.chosen[labelled],
            **extras,
        )

    def _check_content(self) -> None:
        if all_alike(self.images):
            raise InputError(f"All {len(self.images):,} items of {self.where} come out alike, or blank.")
        self.notation.remark_on(self.labels, self.names, self.where)
        if not self.classes:
            counts = Counter(name for label in self.labels.tolist() for name in self.notation.names_in(label))
            warn_of_misspellings(counts, self.notation.noun, self.where)

    def _order_by_content(self, strata: Array, groups: Array | None) -> Array:
        _, label_ranks = np.unique(self.labels, return_inverse=True)
        least_first = (
            [label_ranks, strata, self.keys] if groups is None else [label_ranks, groups, strata, self.keys]
        )
        return np.lexsort(least_first)

    def _has_copies(self) -> bool:
        n_distinct = len(np.unique(self.keys))
        n_copies = len(self.keys) - n_distinct
        # In a table of a few coarse columns, equal rows are different cases.
        is_coarse = self.images.ndim == 2 and not self.images.dtype.hasobject and n_copies > n_distinct
        if not n_copies or is_coarse:
            return False
        verb = "is an exact copy" if n_copies == 1 else "are exact copies"
        notices.warning(
            "%s of %s %s, which can flatter a score.", counted(n_copies, "item"), self.where, verb
        )
        return True

    def _groups(self, has_copies: bool) -> Array | None:
        if self.groups is None:
            return self.keys if has_copies else None  # so that no split made here parts the copies
        ungrouped = self.names[(self.labels != "") & (self.groups == "")]
        if len(ungrouped):
            lack = "1 item has" if len(ungrouped) == 1 else f"{len(ungrouped):,} items have"
            notices.warning("%s no group, such as %s. Each counts as one.", lack, ungrouped[0])
        return np.where(self.groups == "", self.keys, self.groups)

    def _remove_copies_of_test_items(self, splits: Array, strata: Array) -> bool:
        """Change `splits` so that no test item is also trained on, and return whether any was."""
        is_test = splits == "test"
        is_copy = np.isin(splits, ("train", "validation")) & np.isin(self.keys, self.keys[is_test])
        if not is_copy.any():
            return False
        splits[is_copy] = "left out"
        remedy = "Training leaves such items out."
        if not np.isin(strata[is_test], strata[splits == "train"]).all():
            splits[is_test] = "train"
            remedy = "Too few others are left, so a new test set is cut from all items."
        copies = counted(int(is_copy.sum()), "training item")
        notices.warning("The test set of %s repeats %s. %s", self.where, copies, remedy)
        return True

    def _check_groups(self, groups: Array, splits: Array) -> None:
        first_of_group: dict[str, int] = {}
        for row in np.flatnonzero(np.isin(splits, _LABELLED_SPLITS)).tolist():
            first = first_of_group.setdefault(groups[row], row)
            if splits[first] != splits[row]:
                raise InputError(
                    f"The group {str(groups[row])!r} is on both sides of a split: "
                    f"{self.names[first]} and {self.names[row]}."
                )

    def _check_classes(
        self, classes: Classes, labels: Array, splits: Array, groups: Array | None, carves_test: bool
    ) -> None:
        trained = set(labels[splits == "train"].tolist())
        tested = set(labels[splits == "test"].tolist())
        untrained = set(labels[labels >= 0].tolist()) - trained
        if untrained and not self.classes:
            raise InputError(f"The class {classes.names[min(untrained)]!r} has no training image.")
        untested = sorted(trained - tested)
        if not (carves_test and tested and untested):
            return
        rows = np.flatnonzero(labels == untested[0])
        reason = "has a single item"
        if groups is not None and len(rows) > 1:
            reason = f"lies in too few groups ({', '.join(np.unique(groups[rows])[:3])})"
        if len(untested) > 1:
            reason += f", like {len(untested) - 1} more"
        notices.warning("The class %r %s. No test can show it learned.", classes.names[untested[0]], reason)


def _numbered_copies(keys: Array) -> Array:
    """Return the keys, with a number after each that came before."""
    seen: Counter[str] = Counter()
    units = []
    for key in keys.tolist():
        units.append(f"{key} {seen[key]}" if seen[key] else key)
        seen[key] += 1
    return np.array(units, str)
