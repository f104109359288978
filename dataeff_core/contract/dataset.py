"""What a dataset gives: its arrays, and a description that is enough for planning."""

from collections.abc import Mapping, Sequence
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
from dataeff_core.contract.samples import Array, Column, Samples
from dataeff_core.contract.targets import CLASS, Target, target_named

if TYPE_CHECKING:
    import pandas as pd

    from dataeff_core.contract.traits import Traits


@attrs.frozen
class Grouping:
    """How samples fall into groups."""

    count: int
    largest: int
    """The number of items in the largest group."""
    confined: Mapping[str, str]
    """The classes whose items all lie in one group, each with the name of that group."""

    @classmethod
    def of(cls, splits: Sequence[Samples], classes: Sequence[str]) -> "Grouping | None":
        """Return the grouping of these splits together, or None if one of them has no groups."""
        groups = [split.groups for split in splits if split and split.groups is not None]
        if len(groups) < len(splits):
            return None
        names, numbers, sizes = np.unique(np.concatenate(groups), return_inverse=True, return_counts=True)
        strata = np.concatenate([split.strata for split in splits])
        confined = {}
        for label, class_name in enumerate(classes):
            of_class = numbers[strata == label]
            if len(of_class) > 1 and of_class.min() == of_class.max():
                confined[class_name] = str(names[of_class[0]])
        return cls(count=len(names), largest=int(sizes.max()), confined=confined)


@attrs.frozen(kw_only=True)
class DataInfo:
    """A description of a dataset, which is enough to plan trials on it. `Data` explains the shared fields."""

    fingerprint: str | None
    """None where only the data itself can tell it."""
    shape: tuple[int, ...]
    """The shape of one item. It is () for texts, and for items of unequal shapes."""
    classes: tuple[str, ...]
    train_counts: tuple[int, ...]
    """The number of training items of each class, or with each tag. For numbers, that of all."""
    n_test: int
    n_validation: int = 0
    validation_in_pool: bool = False
    carved_test: bool = False
    extras: tuple[str, ...] = ()
    sorted_until: int | None = attrs.field(default=None, eq=False)
    """Where the last class begins, if the training set is sorted by class."""
    n_unlabelled: int = 0
    grouping: Grouping | None = attrs.field(default=None, eq=False)
    """The groups of the samples that cross-validation takes."""
    inputs: str = attrs.field()
    """The kind of its items. By default it follows from their shape."""
    other_kinds: Mapping[str, tuple[int, ...]] = attrs.field(factory=dict, eq=False)
    """Further kinds in which `Data.for_learner` can give the items, each with their shape."""

    target: Target = attrs.field(default=CLASS, converter=target_named)
    train_total: int | None = None
    """The number of training items, where `train_counts` do not add up to it, as with tags."""

    @inputs.default
    def _kind_by_shape(self) -> str:
        return {0: "texts", 1: "vectors"}.get(len(self.shape), "images")

    @property
    def n_train(self) -> int:
        """The number of labelled training items."""
        return sum(self.train_counts) if self.train_total is None else self.train_total

    @property
    def strata_counts(self) -> tuple[int, ...]:
        """The number of training items in each stratum: each class, or else all items."""
        return self.train_counts if self.target.is_stratified else (self.n_train,)

    def for_learner(self, traits: "Traits") -> "DataInfo":
        """Describe the data in the first kind that a learner takes, if it has one."""
        shapes = {self.inputs: self.shape, **self.other_kinds}
        kind = next((kind for kind in shapes if kind in traits.inputs), self.inputs)
        return attrs.evolve(self, inputs=kind, shape=shapes[kind])

    def lacks_test_set(self) -> str | None:
        """Return the reason to skip the dataset, for a protocol that scores on the test set."""
        return None if self.n_test else "the dataset has no test set of its training classes"


def _as_names(names: Any) -> tuple[str, ...]:
    return tuple(map(str, names))


@attrs.frozen(eq=False, repr=False)
class Data:
    """A loaded dataset."""

    classes: tuple[str, ...] = attrs.field(converter=_as_names)
    """The names of the classes or tags, in the order of their numbers. Numbers need none."""
    train: Samples
    """It may be empty if there are `unlabelled` items."""
    test: Samples | None
    validation: Samples | None = None
    target: Target = attrs.field(default=CLASS, kw_only=True, converter=target_named)
    """The kind of the labels: "class", "number" or "tags"."""
    validation_in_pool: bool = attrs.field(default=False, kw_only=True)
    """Whether `validation` is also the end of `train`."""
    carved_test: bool = attrs.field(default=False, kw_only=True)
    """Whether `test` was cut from data that had no test set, so that cross-validation may take it back."""
    extras: Mapping[str, Samples] = attrs.field(factory=dict, kw_only=True)
    """Further splits, for special protocols."""
    fingerprint: str | None = attrs.field(default=None, kw_only=True)
    """A digest of the raw data. By default it is computed from these arrays."""
    inputs: str | None = attrs.field(default=None, kw_only=True)
    """The kind of the items. Give it only if they are not images, vectors or texts."""
    unlabelled: Array | None = attrs.field(
        default=None, kw_only=True, converter=attrs.converters.optional(as_items)
    )
    """Items without a label, which join the pool."""
    unlabelled_groups: Array | None = attrs.field(default=None, kw_only=True)
    descriptions: Mapping[str, str] = attrs.field(factory=dict, kw_only=True)
    """Descriptions of classes, by name. An encoder embeds a description in place of the name."""
    guesses: Array | None = attrs.field(default=None, kw_only=True)
    """Weak labels for the `unlabelled` items: each one's class number, or -1. They train, and never test."""
    columns: tuple[Column, ...] = attrs.field(default=(), kw_only=True)
    """For a table: where each value of an item comes from."""

    def __attrs_post_init__(self) -> None:
        examples = self.train.items
        if not self.train and self.unlabelled is not None:
            examples = self.unlabelled
        if self.inputs is None or self.inputs in KNOWN_KINDS:
            object.__setattr__(self, "inputs", kind_of(examples))
        object.__setattr__(self, "classes", self.target.names(self.classes))
        self._check(examples)
        self._store_alike()

    def _check(self, examples: Array) -> None:
        splits = self.splits()
        if self.unlabelled is not None:
            check_items("unlabelled", self.unlabelled, self.inputs, like=examples)
            if not self.train:
                del splits["train"]
                self._replace("train", labels=self.target.no_labels(len(self.classes)))
        for name, split in splits.items():
            check_items(name, split.items, self.inputs, like=examples)
            # An extra split has classes of its own.
            n_classes = None if name in self.extras else len(self.classes)
            labels = self.target.checked(name, split.labels, len(split.items), n_classes)
            if labels is not split.labels:
                self._replace(name, labels=labels)
            groups = split.groups
            if groups is not None and (groups.shape != (len(labels),) or groups.dtype.hasobject):
                raise ContractError(f"The {name} groups must be one integer or string per item.")
        if self.guesses is not None and not self.target.is_stratified:
            raise ContractError(f"Guesses are classes, and the labels are {self.target.plural}.")

    def _replace(self, name: str, **changes: Array) -> None:
        changed = attrs.evolve(self.splits()[name], **changes)
        if name in self.extras:
            object.__setattr__(self, "extras", {**self.extras, name: changed})
        else:
            object.__setattr__(self, name, changed)

    def _store_alike(self) -> None:
        """Give all splits one form, so that whoever joins them cannot mix two scales."""
        splits = self.splits()
        parts = [split.items for split in splits.values()]
        if self.unlabelled is None:
            alike = stored_alike(parts, self.inputs)
        else:
            *alike, unlabelled = stored_alike([*parts, self.unlabelled], self.inputs)
            object.__setattr__(self, "unlabelled", unlabelled)
        for (name, split), items in zip(splits.items(), alike, strict=True):
            if items is not split.items:
                self._replace(name, items=items)

    @property
    def has_own_test(self) -> bool:
        """Whether a test set came with the data."""
        return bool(self.test) and not self.carved_test

    def for_learner(self, traits: "Traits") -> "Data":
        """Return the same items in the form that a learner needs. A subclass may have several forms."""
        return self

    def splits(self) -> dict[str, Samples]:
        """Return the labelled splits that the dataset has, by name."""
        named = {"train": self.train, "validation": self.validation, "test": self.test, **self.extras}
        return {name: split for name, split in named.items() if split is not None}

    def crossable(self) -> list[Samples]:
        """Return the splits that cross-validation may take. A test set that came with the data is not one."""
        return [self.train, self.test] if self.carved_test and self.test else [self.train]

    def content_digest(self) -> str:
        """Return a digest of all that a learner may be given."""
        parts: list[Array | str] = []
        for name, split in self.splits().items():
            parts += [name, digestible(split.items), split.labels]
            if split.groups is not None:
                parts.append(split.groups)
        if self.unlabelled is not None:
            parts.append(digestible(self.unlabelled))
        if self.guesses is not None:
            parts.append(self.guesses)
        if self.descriptions:
            parts.append(digests.canonical(dict(self.descriptions)))
        return digests.fingerprint(*parts)

    def info(self) -> DataInfo:
        """Describe the dataset for planning."""
        counts = self.target.counts(self.train.labels, len(self.classes))
        return DataInfo(
            fingerprint=self.fingerprint or self.content_digest(),
            shape=item_shape(self.train.items),
            inputs=str(self.inputs),
            classes=self.classes,
            target=self.target,
            train_counts=tuple(counts.tolist()),
            train_total=None if counts.sum() == len(self.train) else len(self.train),
            n_test=len(self.test or ()),
            n_validation=len(self.validation or ()),
            validation_in_pool=self.validation_in_pool,
            carved_test=self.carved_test,
            extras=tuple(sorted(self.extras)),
            sorted_until=self.train.sorted_until(),
            n_unlabelled=0 if self.unlabelled is None else len(self.unlabelled),
            grouping=Grouping.of(self.crossable(), self.classes),
        )

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each item: its `split`, its `label`, and the item as `value`."""
        import pandas as pd

        rows: list[tuple[str, Any, Any]] = []
        for name, split in self.splits().items():
            if name in self.extras:
                labels = list(map(str, split.labels))
            else:
                labels = self.target.readable(split.labels, self.classes)
            rows += [(name, label, item) for label, item in zip(labels, split.items, strict=True)]
        if self.unlabelled is not None:
            rows += [("unlabelled", None, item) for item in self.unlabelled]
        return pd.DataFrame(rows, columns=["split", "label", "value"])

    def __repr__(self) -> str:
        shape = item_shape(self.train.items)
        kind = f"{self.inputs} of shape {shape}" if shape else self.inputs
        counts = [f"{len(split):,} {name}" for name, split in self.splits().items()]
        if self.unlabelled is not None:
            counts.append(f"{len(self.unlabelled):,} unlabelled")
        names = ", ".join(self.classes[:10])
        if len(self.classes) > 10:
            names += ", ..."
        count = f"{len(self.classes)} " if len(self.classes) > 1 else ""
        return f"<Data: {kind}; {', '.join(counts)}; {count}{self.target.plural}: {names}>"
