"""The unlabelled pool."""

from typing import Any, Literal

import attrs
import numpy as np

from dataeff_core import Array, Bench, Data, Samples

PoolSize = int | Literal["all"]


def pool_field(default: PoolSize, least: int = 0) -> Any:
    def check(_: object, field: "attrs.Attribute[Any]", size: PoolSize) -> None:
        if size != "all" and not (isinstance(size, int) and size >= least):
            raise ValueError(f"'{field.name}' must be {least} or more, or \"all\": {size}")

    return attrs.field(default=default, validator=check)


def too_large(size: PoolSize, available: int) -> str | None:
    if size == "all" or size <= available:
        return None
    return f'a pool of {size} is more than the {available} training items; use "all"'


def usable_unlabelled(data: Data, *held_out: Samples | None) -> Array:
    """The data's own unlabelled items, without those whose group is tested or validated."""
    if data.unlabelled is None:
        return data.train.images[:0]
    groups = [split.groups for split in held_out if split and split.groups is not None]
    if data.unlabelled_groups is None or not groups:
        return data.unlabelled
    return np.asarray(data.unlabelled[~np.isin(data.unlabelled_groups, np.concatenate(groups))])


def draw_pool(
    size: PoolSize, labelled: Samples, allowed: Array, data: Data, bench: Bench, *held_out: Samples | None
) -> Array | None:
    """From the `allowed` rows of `labelled` and the data's own unlabelled items, shuffled."""
    if not size:
        return None
    images = labelled.images
    if data.unlabelled is not None:
        images = np.concatenate([images, usable_unlabelled(data, *held_out)])
    order = bench.fixed_random("pool").permutation(len(images))
    order = order[np.r_[allowed, np.ones(len(images) - len(allowed), bool)][order]]
    return np.asarray(images[order[: None if size == "all" else size]])
