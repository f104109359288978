"""Logistic regression with the elastic net's penalty (Zou and Hastie, 2005)."""

from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, gt, le

from dataeff_core import Array, Likeliest, Task

_MOST_STEPS, _TOLERANCE = 500, 1e-4


def _softmax(scores: Array) -> Array:
    values = np.exp(scores - scores.max(1, keepdims=True))
    return np.asarray(values / values.sum(1, keepdims=True))


@attrs.frozen(eq=False)
class Linear(Likeliest):
    """`weights` are (columns, classes), for the centred columns in their own units."""

    centre: Array
    weights: Array
    biases: Array

    def probabilities(self, vectors: Array) -> Array:
        return _softmax((vectors - self.centre) @ self.weights + self.biases)


@attrs.frozen
class SparseLogistic:
    """Logistic regression on standardized columns, with a penalty that drops those that do not help.

    The penalty's weight is `penalty` times the root of the labels per class, which is how chance
    correlations grow. `l1_ratio` is its share on absolute values. All classes weigh the same.
    """

    title: ClassVar[str] = "Sparse logistic"
    paper: ClassVar[str] = "Zou and Hastie (2005), elastic net"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    gives_features: ClassVar[bool] = False

    penalty: float = attrs.field(default=0.3, validator=gt(0))
    l1_ratio: float = attrs.field(default=0.8, validator=[ge(0), le(1)])

    def fit(self, task: Task) -> Linear:
        vectors = task.train.items.astype(float)
        seen, labels, counts = np.unique(task.train.labels, return_inverse=True, return_counts=True)
        centre, scale = vectors.mean(0), np.where(np.ptp(vectors, axis=0) > 0, vectors.std(0), np.inf)
        strength = self.penalty * np.sqrt(counts.mean())
        found = _minimize(
            np.c_[(vectors - centre) / scale, np.ones(len(labels))].astype(np.float32),
            np.eye(len(seen), dtype=np.float32)[labels],
            (counts.mean() / counts[labels, None]).astype(np.float32),
            float(strength * self.l1_ratio),
            float(strength * (1 - self.l1_ratio)),
        )
        weights, biases = np.zeros((len(centre), task.n_classes)), np.full(task.n_classes, -np.inf)
        weights[:, seen], biases[seen] = found[:-1] / scale[:, None], found[-1]
        return Linear(centre, weights, biases)


def _minimize(rows: Array, targets: Array, row_weights: Array, l1: float, l2: float) -> Array:
    """Minimize the summed log loss and the penalties by FISTA. The last column, of ones, goes unpenalized.

    scikit-learn's solver for this takes one row at a time, and is slow with many classes.
    """
    scaled = rows * np.sqrt(row_weights)
    gram = scaled @ scaled.T if len(rows) < rows.shape[1] else scaled.T @ scaled
    step = 2 / float(np.linalg.eigvalsh(gram)[-1])  # the softmax's curvature is at most 1/2
    is_penalized = np.r_[np.ones(rows.shape[1] - 1), 0].astype(np.float32)[:, None]
    cut, shrink = step * l1 * is_penalized, 1 + step * l2 * is_penalized
    weights = ahead = np.zeros((rows.shape[1], targets.shape[1]), np.float32)
    for number in range(_MOST_STEPS):
        moved = ahead - step * (rows.T @ (row_weights * (_softmax(rows @ ahead) - targets)))
        latest = (moved - moved.clip(-cut, cut)) / shrink
        if np.abs(latest - ahead).max() <= _TOLERANCE * np.abs(latest).max():
            return np.asarray(latest)
        weights, ahead = latest, latest + number / (number + 3) * (latest - weights)
    return weights
