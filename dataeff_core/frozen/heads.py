"""Classifiers for features. Each gives a function from features to probabilities."""

from collections.abc import Callable

import numpy as np

from dataeff_core.contract.samples import Array

_FEW_DIMENSIONS = 32


def unit(vectors: Array) -> Array:
    lengths = np.sqrt(np.einsum("nd,nd->n", vectors, vectors))[:, None]
    return np.asarray(vectors / np.maximum(lengths, 1e-12))


def lift_for(features: Array) -> float:
    """With few dimensions, direction alone would lose much. A constant further one keeps the distance too."""
    return float(np.sqrt(features.var(0).sum())) if features.shape[1] <= _FEW_DIMENSIONS else 0.0


def directions(centred: Array, lift: float) -> Array:
    return unit(np.pad(centred, ((0, 0), (0, 1)), constant_values=lift) if lift else centred)


def softmax(scores: Array) -> Array:
    values = np.exp(scores - scores.max(1, keepdims=True), dtype=float)
    return np.asarray(values / values.sum(1, keepdims=True))


def fitted_sharpness(held_out_scores: Array, labels: Array, options: Array) -> tuple[float, float]:
    """The factor on scores with the least log loss, and that loss.

    The labels are smoothed by one doubt in all, so that a few right answers do not give certainty.
    """
    count, n_classes = held_out_scores.shape
    targets = (count * np.eye(n_classes)[labels] + 1 / n_classes) / (count + 1)
    losses = [-(targets * np.log(softmax(f * held_out_scores) + 1e-300)).sum() / count for f in options]
    return float(options[np.argmin(losses)]), float(min(losses))


def fit_nearest_mean(features: Array, labels: Array, n_classes: int) -> Callable[[Array], Array]:
    """The class whose mean is closest, by Euclidean distance."""
    members = np.eye(n_classes)[labels]
    counts, centre = members.sum(0), features.mean(0)
    means = members.T @ (features - centre) / np.maximum(counts, 1)[:, None]
    spread = float(np.square(features - centre).sum(1).mean()) or 1.0

    def squares(new: Array) -> Array:
        new = new - centre
        lengths = np.square(new).sum(1)[:, None] + np.square(means).sum(1)
        return np.asarray((lengths - 2 * new @ means.T) / spread)

    sharpness = 5.0
    if (testable := counts[labels] > 1).any():
        # Without an item, its class's mean lies n / (n - 1) times as far from it.
        stretch = np.where(members, (counts / np.maximum(counts - 1, 1)) ** 2, 1)
        held_out = -(squares(features) * stretch)[testable]
        sharpness = fitted_sharpness(held_out, labels[testable], np.geomspace(0.5, 200, 27))[0]
    return lambda new: softmax(np.where(counts > 0, -sharpness * squares(new), -np.inf))
