"""Corrupts the data of `learning-curve`, alike for every learner. No test label changes."""

import attrs
import numpy as np

from dataeff_core import Array, Bench, Data, Samples

CLEAN = {"noise": 0, "tail": 1, "strangers": 0, "copies": 1}
"""Each condition's value for clean data."""


def with_wrong_labels(train: Samples, share: float, n_classes: int, bench: Bench) -> Samples:
    """Give that share of the samples another class. Those of a smaller draw stay wrong in a larger one.

    The samples take turns by class, in the order of their draw. Every so many turns, one is wrong.
    """
    phase, labels = bench.random("noise").rand(), train.labels
    place_in_class = np.zeros(len(labels), int)
    for label in range(n_classes):
        place_in_class[labels == label] = range(np.sum(labels == label))
    # A new order of the classes in each turn, or the same few would take all the errors.
    shuffles = np.array(
        [bench.random("noise", turn).permutation(n_classes) for turn in range(place_in_class.max() + 1)]
    )
    turns = place_in_class * n_classes + shuffles[place_in_class, labels]
    is_wrong = np.floor((turns + 1) * share + phase) > np.floor(turns * share + phase)
    steps = 1 + (bench.random("wrong classes").rand(turns.max() + 1) * (n_classes - 1)).astype(int)
    return attrs.evolve(train, labels=np.where(is_wrong, (labels + steps[turns]) % n_classes, labels))


def count_strangers(share: float, n_classes: int) -> int:
    """Return how many classes are only in the pool: that share, rounded down, and at least one."""
    return max(1, int(share * n_classes + 1e-9)) if share else 0


def known_classes(share: float, n_classes: int, bench: Bench) -> Array:
    """Return the classes that stay in training and test. Every repeat has the same."""
    return np.sort(
        bench.fixed_random("strangers").permutation(n_classes)[count_strangers(share, n_classes) :]
    )


def among(samples: Samples, classes: Array) -> Samples:
    """Return the samples of these classes, numbered by their place among them."""
    kept = samples.select(np.isin(samples.labels, classes))
    return attrs.evolve(kept, labels=np.searchsorted(classes, kept.labels))


def in_long_tail(data: Data, ratio: float, bench: Bench) -> Array:
    """Return which training items stay in the pool, where class after class keeps a smaller share."""
    random, labels = bench.fixed_random("tail"), data.train.labels
    shares = random.permutation(np.geomspace(1, 1 / ratio, len(data.classes)))
    # The largest classes keep most, so that unequal classes cannot even out.
    counts = np.bincount(labels, minlength=len(shares))
    shares[np.lexsort((shares, counts))] = np.sort(shares)
    stays = np.zeros(len(labels), bool)
    for label, share in enumerate(shares):
        rows = random.permutation(np.flatnonzero(labels == label))
        stays[rows[: max(1, round(share * len(rows)))]] = True
    return stays


def with_copies(pool: Array, copies: int, bench: Bench) -> Array:
    """Return the first part of a shuffled pool, with each item `copies` times, in the size of the whole."""
    count = max(1, len(pool) // copies)
    return np.asarray(pool[bench.fixed_random("copies").permutation(count * copies) % count])
