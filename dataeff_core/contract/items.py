"""Items to be labelled, and how a dataset's samples fall into groups."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from dataeff_core.contract.samples import Array, Samples


@attrs.frozen(eq=False)
class Items:
    """Images or vectors. `names` are files' relative paths, or rows' numbers from 1."""

    names: Array
    images: Array

    @classmethod
    def numbered(cls, images: Array) -> "Items":
        return cls(np.arange(1, len(images) + 1), images)


@attrs.frozen
class Grouping:
    """`confined` names the group of each class whose several samples all lie in that one."""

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
