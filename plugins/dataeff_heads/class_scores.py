"""Arithmetic on scores that have a row for each class, since NumPy is slow along a short last axis."""

import numpy as np

from dataeff_core import Array


def spread(scores: Array) -> float:
    """Return the typical standard deviation of an item's scores."""
    return float(np.sqrt(scores.var(0).mean())) + 1e-12


def standardized(scores: Array) -> Array:
    """Return the scores less each item's mean, and divided by their `spread`."""
    return np.asarray((scores - scores.mean(0)) / spread(scores))


def class_softmax(scores: Array) -> Array:
    shares = np.exp(np.maximum(scores - scores.max(0), -50))  # the floor keeps every class's mass above 0
    return np.asarray(shares / shares.sum(0))
