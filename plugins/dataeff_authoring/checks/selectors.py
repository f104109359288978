"""The contract of a selector, tried with a linear probe on pixels."""

from typing import Any

import attrs
import numpy as np

from dataeff_authoring.checks.findings import Check, require
from dataeff_core import Array, Bench, Samples, Task
from dataeff_core.data import toy_samples

_CLASSES = 3


@attrs.frozen
class _Pixels:
    def fit(self, task: Task) -> "_Pixels":
        return self

    def features(self, images: Array) -> Array:
        return images.reshape(len(images), -1)


def _chosen(selector: Any, count: int, rounds: int, pool: Samples | None = None) -> Array:
    pool = pool or toy_samples("pool", _CLASSES, 12, (1, 8, 8), signal=0.3)
    return Bench(_Pixels(), selector=selector).choose(pool, count, n_classes=_CLASSES, rounds=rounds).rows


def first_labels(selector: Any) -> None:
    """choose(query) returns query.count rows. At first query.labelled is empty."""
    _chosen(selector, 1, 1)
    _chosen(selector, 6, 1)


def further_rounds(selector: Any) -> None:
    """Leave out query.labelled, whose labels may be of one class only."""
    _chosen(selector, 4, 4)
    _chosen(selector, 18, 3)


def same_seed_same_choice(selector: Any) -> None:
    require(
        np.array_equal(_chosen(selector, 9, 3), _chosen(selector, 9, 3)),
        "Two choices with one seed differ. Draw all randomness from query.seed, and keep no state.",
    )


def whole_pool_of_equal_images(selector: Any) -> None:
    """Every row may be asked for, and all distances may be 0."""
    _chosen(selector, 6, 2, Samples(np.zeros((6, 1, 8, 8), np.uint8), np.arange(6) % _CLASSES))


CHECKS: list[Check] = [first_labels, further_rounds, same_seed_same_choice, whole_pool_of_equal_images]
