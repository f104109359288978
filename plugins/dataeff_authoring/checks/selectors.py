"""The contract of a selector, tried with a nearest neighbour on pixels."""

from typing import Any

import numpy as np

from dataeff_authoring.checks.findings import Check, Examples, require
from dataeff_authoring.checks.nearest_item import NearestItem
from dataeff_core import Array, Bench, Samples, Target
from dataeff_core.data import toy_samples

_CLASSES = 3


def _chosen(selector: Any, target: Target, count: int, rounds: int, pool: Samples | None = None) -> Array:
    pool = pool or toy_samples("pool", _CLASSES, 12, (1, 8, 8), signal=0.3)
    labels = target.from_classes(pool.labels, _CLASSES)
    n_classes = len(target.counts(labels, _CLASSES))
    bench = Bench(NearestItem(), selector=selector)
    return bench.choose(Samples(pool.items, labels), count, n_classes=n_classes, rounds=rounds).rows


def first_labels(selector: Any, examples: Examples) -> None:
    """choose(query) returns query.count rows. At first query.labelled is empty."""
    _chosen(selector, examples.target, 1, 1)
    _chosen(selector, examples.target, 6, 1)


def further_rounds(selector: Any, examples: Examples) -> None:
    """Leave out query.labelled, whose labels may be of one class only."""
    _chosen(selector, examples.target, 4, 4)
    _chosen(selector, examples.target, 18, 3)


def same_seed_same_choice(selector: Any, examples: Examples) -> None:
    require(
        np.array_equal(_chosen(selector, examples.target, 9, 3), _chosen(selector, examples.target, 9, 3)),
        "Two choices with one seed differ. Draw all randomness from query.seed, and keep no state.",
    )


def whole_pool_of_equal_images(selector: Any, examples: Examples) -> None:
    """Every row may be asked for, and all distances may be 0."""
    _chosen(
        selector, examples.target, 6, 2, Samples(np.zeros((6, 1, 8, 8), np.uint8), np.arange(6) % _CLASSES)
    )


CHECKS: list[Check] = [first_labels, further_rounds, same_seed_same_choice, whole_pool_of_equal_images]
