"""Labelled items, and the task that a learner is given."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.contract.items import Array as Array
from dataeff_core.contract.items import as_items, prepared
from dataeff_core.contract.items import to_unit_floats as to_unit_floats

Observer = Callable[[Mapping[str, Any], Any], None]
"""Called for each training batch with the activations by layer name, and the labels."""


def _as_labels(labels: Any) -> Array:
    array = np.asarray(labels)
    return array.astype(np.int64, copy=False) if array.dtype.kind in "iub" else array


@attrs.frozen(eq=False)
class Samples:
    """Items with their labels, and optionally the group that each belongs to.

    The items are images (N, C, H, W), vectors (N, D), strings, or of a kind that their dataset names. A
    dataset may hold images as uint8; a learner gets float32 in [0, 1]. `rows` are the samples' places in the
    dataset's split, which identify a draw.
    """

    images: Array = attrs.field(converter=as_items)
    labels: Array = attrs.field(converter=_as_labels)
    groups: Array | None = attrs.field(default=None, converter=attrs.converters.optional(np.asarray))
    rows: Array = attrs.field(default=attrs.Factory(lambda self: np.arange(len(self)), takes_self=True))

    @property
    def items(self) -> Array:
        """The items, of any kind. `images` is the same array."""
        return self.images

    def __len__(self) -> int:
        return len(self.labels)

    def select(self, which: Array | slice | Sequence[int]) -> "Samples":
        groups = None if self.groups is None else self.groups[which]
        return Samples(self.images[which], self.labels[which], groups, self.rows[which])

    def renumbered(self) -> "Samples":
        """The same samples, with the classes that occur numbered from 0."""
        return attrs.evolve(self, labels=np.unique(self.labels, return_inverse=True)[1])

    def sorted_until(self) -> int:
        """Where the last class begins, if the samples are sorted by class; otherwise 0."""
        starts = np.flatnonzero(np.diff(self.labels)) + 1
        return int(starts[-1]) if 0 < len(starts) < len(np.unique(self.labels)) else 0

    def for_learner(self, kind: str | None = None) -> "Samples":
        """A copy that shares no memory, so that a learner may write into it."""
        groups = None if self.groups is None else self.groups.copy()
        return Samples(prepared(self.images, kind), self.labels.copy(), groups, self.rows.copy())


@attrs.frozen(eq=False)
class Task:
    """All that a learner may know."""

    train: Samples
    validation: Samples | None
    n_classes: int
    seed: int = 0
    device: str = "cpu"
    regularizer: Any = None
    observer: Observer | None = None
    unlabelled: Array | None = None
    """Items without labels, in random order, on the tracks that have a pool."""
    classes: tuple[str, ...] = attrs.Factory(
        lambda self: tuple(map(str, range(self.n_classes))), takes_self=True
    )
    """The names of the classes, in the order of their numbers."""
    weights: Mapping[str, Array] | None = None
    """A saved network's weights, which `fit_network` loads in place of training."""
