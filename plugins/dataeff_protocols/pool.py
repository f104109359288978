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
    return f'a pool of {size} is more than the {available} training images; use "all"'


def draw_pool(size: PoolSize, labelled: Samples, allowed: Array, data: Data, bench: Bench) -> Array | None:
    """From the `allowed` rows of `labelled` and the data's own unlabelled items, shuffled."""
    if not size:
        return None
    images = labelled.images
    if data.unlabelled is not None:
        images = np.concatenate([images, data.unlabelled])
    order = bench.fixed_random("pool").permutation(len(images))
    order = order[np.r_[allowed, np.ones(len(images) - len(allowed), bool)][order]]
    return np.asarray(images[order[: None if size == "all" else size]])
