"""Labelled items, and the task that a learner is given."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from dataeff_core.contract.items import Array as Array, as_items, prepared
from dataeff_core.contract.targets import Target, target_of

Observer = Callable[[Mapping[str, Any], Any], None]
"""A function that is called for each training batch, with the activations by layer name and the labels."""


def _as_labels(labels: Any) -> Array:
    array = np.asarray(labels)
    if array.ndim == 2 and array.dtype == bool:
        return array
    is_empty_list = isinstance(labels, list | tuple) and not labels
    is_whole = array.dtype.kind in "iub" or is_empty_list
    return array.astype(np.int64, copy=False) if is_whole else array


@attrs.frozen(eq=False)
class Samples:
    """Items with their labels."""

    items: Array = attrs.field(converter=as_items)
    """Images (N, C, H, W), vectors (N, D), strings, or items of a kind that their dataset names.

    A dataset may hold images as uint8. A learner gets them as float32 in [0, 1].
    """
    labels: Array = attrs.field(converter=_as_labels)
    """Each item's class, as an int from 0; or its number, as a float; or its tags, as a row of bools."""
    groups: Array | None = attrs.field(default=None, converter=attrs.converters.optional(np.asarray))
    """Each item's group, such as its patient. A group stays on one side of every split."""
    rows: Array = attrs.field(default=attrs.Factory(lambda self: np.arange(len(self)), takes_self=True))
    """Each item's place in the dataset's split. These places identify a draw."""

    @property
    def images(self) -> Array:
        """The same array as `items`."""
        return self.items

    @property
    def target(self) -> Target:
        """The kind of the labels: "class", "number" or "tags"."""
        return target_of(self.labels)

    @property
    def strata(self) -> Array:
        """The part of the data within which each item is drawn: its class, or else 0."""
        return self.target.strata(self.labels)

    def __len__(self) -> int:
        return len(self.labels)

    def select(self, which: Array | slice | Sequence[int]) -> "Samples":
        """Return the samples at these places, or where a mask is true."""
        groups = None if self.groups is None else self.groups[which]
        return Samples(self.items[which], self.labels[which], groups, self.rows[which])

    def renumbered(self) -> "Samples":
        """Return the same samples, with the classes that occur numbered from 0."""
        _, labels = np.unique(self.labels, return_inverse=True)
        return attrs.evolve(self, labels=labels)

    def sorted_until(self) -> int:
        """Return the place where the last class begins if the samples are sorted by class, and else 0."""
        class_starts = np.flatnonzero(np.diff(self.strata)) + 1
        is_sorted = 0 < len(class_starts) < len(np.unique(self.strata))
        return int(class_starts[-1]) if is_sorted else 0

    def for_learner(self, kind: str | None = None) -> "Samples":
        """Return a copy that shares no memory, so that a learner may write into it."""
        groups = None if self.groups is None else self.groups.copy()
        return Samples(prepared(self.items, kind), self.labels.copy(), groups, self.rows.copy())


class Column(NamedTuple):
    """Where one value of a vector comes from. The values that one source gives share its name."""

    name: str
    """The name of a table's column, or of an encoder."""
    kind: str
    """Such as "number", "category", "date" or "text"."""


@attrs.frozen(eq=False)
class Task:
    """All that a learner may know."""

    train: Samples
    validation: Samples | None
    n_classes: int
    """The number of classes, or of tags. For numbers it is 1."""
    seed: int = 0
    """The source of all randomness in the fit."""
    device: str = "cpu"
    regularizer: Any = None
    """The trial's regularizer, which `fit_network` applies."""
    observer: Observer | None = None
    """Set by a protocol that watches the training. `fit_network` calls it."""
    unlabelled: Array | None = None
    """Items without labels, in random order, on the tracks that have a pool."""
    classes: tuple[str, ...] = attrs.field()
    """The names of the classes or tags, in the order of their numbers."""
    weights: Mapping[str, Array] | None = None
    """A saved network's weights, which `fit_network` loads in place of training."""
    descriptions: tuple[str, ...] = attrs.field(kw_only=True)
    """A text for each class: its description, or its name if it has none."""
    class_features: Array | None = attrs.field(default=None, kw_only=True)
    """For a head: the encoded `descriptions`, (C, D). `features @ class_features.T` are zero-shot scores."""
    guesses: Array | None = attrs.field(default=None, kw_only=True)
    """Weak labels, such as a language model's: a class number for each item of `unlabelled`, or -1."""
    columns: tuple[Column, ...] = attrs.field(default=(), kw_only=True)
    """For vectors: where each of their values comes from, if that is known."""

    @property
    def target(self) -> Target:
        """The kind of the labels: "class", "number" or "tags"."""
        return self.train.target

    @classes.default
    def _numbers_as_names(self) -> tuple[str, ...]:
        return tuple(str(number) for number in range(self.n_classes))

    @descriptions.default
    def _names_as_descriptions(self) -> tuple[str, ...]:
        return self.classes
