"""What the heads share: unit vectors, the softmax and its temperature."""

from collections.abc import Callable

import attrs
import numpy as np

from dataeff_core import Array, Likeliest, Task

_FEW_DIMENSIONS = 32


@attrs.frozen(eq=False)
class Scoring(Likeliest):
    """A model made of a function from vectors to probabilities."""

    function: Callable[[Array], Array]

    def probabilities(self, images: Array) -> Array:
        return self.function(images)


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

    The targets are smoothed with one pseudo-count, so that a few right answers cannot give certainty.
    """
    count, n_classes = held_out_scores.shape
    targets = (count * np.eye(n_classes)[labels] + 1 / n_classes) / (count + 1)
    losses = [-(targets * np.log(softmax(f * held_out_scores) + 1e-300)).sum() / count for f in options]
    return float(options[np.argmin(losses)]), float(min(losses))


def sphere_of(features: Array) -> Callable[[Array], Array]:
    """Return the function that centres vectors on these features, and scales them to unit length."""
    centre, lift = features.mean(0, dtype=float).astype(np.float32), lift_for(features)
    return lambda new: directions(new - centre, lift)


def one_hot(task: Task) -> Array:
    """Return the training labels as a matrix with a column for each class."""
    return np.asarray(task.train.labels[:, None] == np.arange(task.n_classes), np.float32)


def closeness(points: Array, means: Array, counts: Array) -> Array:
    """Return minus the squared distances of unit vectors to the means; −∞ for a class whose count is 0."""
    return np.asarray(2 * points @ means.T - np.where(counts > 0, 1 + np.square(means).sum(1), np.inf))
