"""Baselines on raw pixels."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_baselines.hausdorff import Hausdorff
from dataeff_baselines.raw import Raw
from dataeff_core import Array, Learner, Task, hookimpl


@attrs.frozen
class Pixels:
    def features(self, images: Array) -> Array:
        return images.reshape(len(images), -1)


@attrs.frozen(eq=False)
class Neighbours(Pixels):
    examples: Array
    labels: Array

    def predict(self, images: Array) -> Array:
        lengths = np.square(self.examples).sum(1)
        parts = np.array_split(self.features(images), 1 + len(images) * len(self.labels) // 20_000_000)
        closest = [self.labels[(lengths - 2 * (part @ self.examples.T)).argmin(1)] for part in parts]
        return np.concatenate(closest)


@attrs.frozen
class NearestNeighbour:
    """The label of the closest training image, by Euclidean distance between pixels."""

    paper: ClassVar[str] = "Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning"
    inputs: ClassVar[tuple[str, ...]] = ("images", "vectors")

    def fit(self, task: Task) -> Neighbours:
        return Neighbours(Pixels().features(task.train.images).astype(np.float64), task.train.labels)


@attrs.frozen
class Logistic:
    """Logistic regression on pixels: the standard linear probe, with nothing before it."""

    title: ClassVar[str] = "Logistic regression"
    paper: ClassVar[str] = "Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning"
    inputs: ClassVar[tuple[str, ...]] = ("images", "vectors")
    # Its features are the pixels, which nearest-neighbour already stands for where features are matched.
    gives_features: ClassVar[bool] = False

    def fit(self, task: Task) -> Pixels:
        return Pixels()


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"nearest-neighbour": NearestNeighbour, "logistic": Logistic, "hausdorff": Hausdorff, "raw": Raw}
