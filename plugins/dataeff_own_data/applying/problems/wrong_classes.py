"""Tells how likely each class label is to be wrong."""

import numpy as np

from dataeff_core import Array
from dataeff_own_data.applying.held_out import HeldOut

_LEAST_SCORE = 1e-6


def class_means(values: Array, labels: Array) -> Array:
    """Return for each item the mean value of its class."""
    return np.asarray(np.bincount(labels, weights=values)[labels] / np.bincount(labels)[labels])


def class_margins(held: HeldOut) -> tuple[Array, Array]:
    """Return how far each label is ahead of its best rival, in logs, and the class that is ahead of all.

    The classes are first made equally common, and a label's score is divided by its class's usual one.
    """
    scores = held.probabilities / (held.probabilities.mean(0) + _LEAST_SCORE)
    scores = scores / scores.sum(1, keepdims=True) + _LEAST_SCORE
    guesses, rows = scores.argmax(1), np.arange(len(scores))
    own = scores[rows, held.labels]
    scores[rows, held.labels] = 0
    return np.log(own / class_means(own, held.labels) / scores.max(1)), guesses
