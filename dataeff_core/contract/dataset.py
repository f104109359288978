"""What a dataset gives: its arrays, and a description that is enough for planning."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core.base import digests
from dataeff_core.base.errors import ContractError
from dataeff_core.contract.items import (
    KNOWN_KINDS,
    as_items,
    check_items,
    digestible,
    item_shape,
    kind_of,
    stored_alike,
)
from dataeff_core.contract.samples import Array, Samples

if TYPE_CHECKING:
    import pandas as pd


@attrs.frozen(eq=False)
class Items:
    """Items to be labelled. `names` are files' relative paths, or rows' numbers from 1."""

    names: Array
    images: Array
    index: Array | None = None
    """The index of the DataFrame or Series that they came from."""

    @classmethod
    def numbered(cls, images: Array) -> "Items":
        return cls(np.arange(1, len(images) + 1), images)


@attrs.frozen
class Grouping:
    """How samples fall into groups. `confined` names the group of each class that lies in only one."""

    count: int
    largest: int
    confined: Mapping[str, str]

    @classmethod
    def of(cls, splits: Sequence[Samples], classes: Sequence[str]) -> "Grouping | None":
        known = [split.groups for split in splits if split and split.groups is not None]
        if len(known) < len(splits):
            return None
        names, numbers, sizes = np.unique(np.concatenate(known), return_inverse=True, return_counts=True)
        labels = np.concatenate([split.labels for split in splits])
        of_class = {name: numbers[labels == label] for label, name in enumerate(classes)}
        confined = {name: str(names[g[0]]) for name, g in of_class.items() if len(g) > 1 and not np.ptp(g)}
        return cls(len(names), int(sizes.max()), confined)


@attrs.frozen(kw_only=True)
class DataInfo:
    """A description of a dataset. `fingerprint` is None where only the data can tell it."""

    fingerprint: str | None
    shape: tuple[int, ...]
    classes: tuple[str, ...]
    train_counts: tuple[int, ...]
    n_test: int
    n_validation: int = 0
    validation_in_pool: bool = False
    carved_test: bool = False
    extras: tuple[str, ...] = ()
    sorted_until: int | None = attrs.field(default=None, eq=False)
    n_unlabelled: int = 0
    grouping: Grouping | None = attrs.field(default=None, eq=False)
    """Of the samples that cross-validation takes."""
    inputs: str = attrs.Factory(
        lambda self: {0: "texts", 1: "vectors"}.get(len(self.shape), "images"), takes_self=True
    )
    """The kind of its items. Their `shape` is () where they share none."""

    def lacks_test_set(self) -> str | None:
        """Return the reason to skip it, for a protocol that scores on the test set."""
        return None if self.n_test else "the dataset has no test set of its training classes"


def _as_names(names: Any) -> tuple[str, ...]:
    return tuple(map(str, names))


@attrs.frozen(eq=False, repr=False)
class Data:
    """A loaded dataset.

    `validation_in_pool` says that `validation` is also the tail of `train`. `carved_test` says that the
    source had no test set and one was cut from it, so that cross-validation may take it back. `extras` are
    further splits for special protocols. `fingerprint` is of the raw data, and defaults to these arrays.
    `unlabelled` are items without a label, which join the pool; `train` may then be empty.
    `inputs` names the kind of the items, where they are not images, vectors or texts.

    For `predict` and `suggest`: `read_new` turns a path, or data in memory, into items like these, and
    `preview` shows the named items at a given side, as uint8.
    """

    classes: tuple[str, ...] = attrs.field(converter=_as_names)
    train: Samples
    test: Samples | None
    validation: Samples | None = None
    validation_in_pool: bool = attrs.field(default=False, kw_only=True)
    carved_test: bool = attrs.field(default=False, kw_only=True)
    extras: Mapping[str, Samples] = attrs.field(factory=dict, kw_only=True)
    fingerprint: str | None = attrs.field(default=None, kw_only=True)
    inputs: str | None = attrs.field(default=None, kw_only=True)
    unlabelled: Array | None = attrs.field(
        default=None, kw_only=True, converter=attrs.converters.optional(as_items)
    )
    unlabelled_names: Array | None = attrs.field(default=None, kw_only=True)
    unlabelled_groups: Array | None = attrs.field(default=None, kw_only=True)
    read_new: Callable[[Any], Items] | None = attrs.field(default=None, kw_only=True, repr=False)
    preview: Callable[[Sequence[str], int], Array] | None = attrs.field(
        default=None, kw_only=True, repr=False
    )

    def __attrs_post_init__(self) -> None:
        like = self.train.items if self.train or self.unlabelled is None else self.unlabelled
        if self.inputs is None or self.inputs in KNOWN_KINDS:
            object.__setattr__(self, "inputs", kind_of(like))
        if self.unlabelled is not None:
            check_items("unlabelled", self.unlabelled, self.inputs, like)
        for name, split in self.splits().items():
            if split or name != "train" or self.unlabelled is None:
                check_items(name, split.items, self.inputs, like)
                _check_labels(name, split, None if name in self.extras else len(self.classes))
        self._store_alike()

    def _store_alike(self) -> None:
        """Give all splits one form, so that whoever joins them cannot mix two scales."""
        splits, pool = self.splits(), [] if self.unlabelled is None else [self.unlabelled]
        alike = stored_alike([*(split.items for split in splits.values()), *pool], self.inputs)
        for (name, split), items in zip(splits.items(), alike, strict=False):
            if items is not split.items and name in self.extras:
                object.__setattr__(self, "extras", {**self.extras, name: attrs.evolve(split, images=items)})
            elif items is not split.items:
                object.__setattr__(self, name, attrs.evolve(split, images=items))
        object.__setattr__(self, "unlabelled", alike[-1] if pool else None)

    @property
    def has_own_test(self) -> bool:
        """Whether a test set came with the data."""
        return bool(self.test) and not self.carved_test

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each item: its `split`, its `label`, and the item as `value`."""
        import pandas as pd

        rows: list[tuple[str, str | None, Any]] = [
            (name, str(label) if name in self.extras else self.classes[label], item)
            for name, split in self.splits().items()
            for label, item in zip(split.labels, split.items, strict=True)
        ]
        rows += [("unlabelled", None, item) for item in (() if self.unlabelled is None else self.unlabelled)]
        return pd.DataFrame(rows, columns=["split", "label", "value"])

    def __repr__(self) -> str:
        counts = [f"{len(split):,} {name}" for name, split in self.splits().items()]
        counts += [] if self.unlabelled is None else [f"{len(self.unlabelled):,} unlabelled"]
        shape = f" of shape {shape_of}" if (shape_of := item_shape(self.train.items)) else ""
        names = ", ".join(self.classes[:10]) + ", ..." * (len(self.classes) > 10)
        return f"<Data: {self.inputs}{shape}; {', '.join(counts)}; {len(self.classes)} classes: {names}>"

    def crossable(self) -> list[Samples]:
        """Return what cross-validation may take: a test set that came with the data is left alone."""
        return [self.train, self.test] if self.carved_test and self.test else [self.train]

    def splits(self) -> dict[str, Samples]:
        named = {"train": self.train, "validation": self.validation, "test": self.test, **self.extras}
        return {name: split for name, split in named.items() if split is not None}

    def content_digest(self) -> str:
        parts = (
            part
            for name, split in self.splits().items()
            for part in (name, digestible(split.items), split.labels, split.groups)
            if part is not None
        )
        return digests.fingerprint(
            *parts, *([] if self.unlabelled is None else [digestible(self.unlabelled)])
        )

    def info(self) -> DataInfo:
        return DataInfo(
            fingerprint=self.fingerprint or self.content_digest(),
            shape=item_shape(self.train.items),
            inputs=str(self.inputs),
            classes=self.classes,
            train_counts=tuple(np.bincount(self.train.labels, minlength=len(self.classes)).tolist()),
            n_test=len(self.test or ()),
            n_validation=len(self.validation or ()),
            validation_in_pool=self.validation_in_pool,
            carved_test=self.carved_test,
            extras=tuple(sorted(self.extras)),
            sorted_until=self.train.sorted_until(),
            n_unlabelled=0 if self.unlabelled is None else len(self.unlabelled),
            grouping=Grouping.of(self.crossable(), self.classes),
        )


def _check_labels(name: str, split: Samples, n_classes: int | None) -> None:
    images, labels = split.items, split.labels
    if labels.shape != images.shape[:1] or labels.dtype != np.int64 or not len(labels):
        raise ContractError(
            f"The {len(images)} {name} items have labels of shape {labels.shape} and type {labels.dtype}. "
            "Give at least one item, and one integer per item."
        )
    if n_classes is not None and not 0 <= labels.min() <= labels.max() < n_classes:
        raise ContractError(
            f"The {name} labels run from {labels.min()} to {labels.max()}, with {n_classes} classes. "
            f"Number them from 0 to {n_classes - 1}."
        )
    if split.groups is not None and (split.groups.shape != labels.shape or split.groups.dtype.hasobject):
        raise ContractError(f"The {name} groups must be one integer or string per item.")
