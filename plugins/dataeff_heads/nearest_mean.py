"""The nearest class mean."""

from collections.abc import Callable
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.vectors import Scoring, fitted_sharpness, softmax


@attrs.frozen
class NearestMean:
    """Gives each item the class whose mean is closest, by Euclidean distance."""

    paper: ClassVar[str] = "Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)

    def fit(self, task: Task) -> Scoring:
        return Scoring(fit_nearest_mean(task.train.items, task.train.labels, task.n_classes))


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
    testable = counts[labels] > 1
    if testable.any():
        # Without an item, its class's mean lies n / (n - 1) times as far from it.
        stretch = np.where(members, (counts / np.maximum(counts - 1, 1)) ** 2, 1)
        held_out = -(squares(features) * stretch)[testable]
        sharpness = fitted_sharpness(held_out, labels[testable], np.geomspace(0.5, 200, 27))[0]
    return lambda new: softmax(np.where(counts > 0, -sharpness * squares(new), -np.inf))
