"""Arithmetic on scores that have a row for each class, since NumPy is slow along a short last axis."""

import attrs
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


@attrs.frozen(eq=False)
class Linear:
    """Scores that are linear in some vectors."""

    weights: Array
    """(classes, dimensions)."""
    biases: Array
    """(classes, 1)."""

    def scores(self, vectors: Array) -> Array:
        return np.asarray(self.weights @ vectors.T + self.biases)

    def standardized_on(self, vectors: Array) -> "Linear":
        """Return the map that gives these vectors their `standardized` scores."""
        factor = 1 / spread(self.scores(vectors))
        return Linear(self.weights - self.weights.mean(0), self.biases - self.biases.mean(0)) * factor

    def __add__(self, other: "Linear") -> "Linear":
        return Linear(self.weights + other.weights, self.biases + other.biases)

    def __mul__(self, factor: float) -> "Linear":
        return Linear(self.weights * factor, self.biases * factor)
