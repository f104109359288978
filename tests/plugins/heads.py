"""A stranger's head, in ten lines, which also derives something from the pool."""

import attrs
import numpy as np

from dataeff_core import hookimpl
from dataeff_core.frozen import once_per_pool


def centre_of(pool):
    with open("pools.log", "a") as log:
        print(len(pool), file=log)
    return {"centre": pool.mean(0)}


@attrs.frozen
class Closest:
    means: np.ndarray

    def predict(self, vectors):
        return np.square(vectors[:, None] - self.means).sum(2).argmin(1)


@attrs.frozen
class Centroids:
    inputs = ("vectors",)
    uses_unlabelled = True
    shrink: float = 0.0

    def fit(self, task):
        x, y = task.train.items, task.train.labels
        centre = x.mean(0) if task.unlabelled is None else once_per_pool(centre_of, task.unlabelled)["centre"]
        means = np.stack([x[y == c].mean(0) for c in range(task.n_classes)])
        return Closest((1 - self.shrink) * means + self.shrink * centre)


@hookimpl
def dataeff_learners():
    return {"centroids": Centroids}
