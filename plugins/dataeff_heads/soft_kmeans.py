"""Prototypes refined by soft k-means (Ren et al., 2018)."""

from typing import ClassVar

import attrs

from dataeff_core import Array, Task
from dataeff_heads.vectors import Scoring, closeness, one_hot, softmax, sphere_of


@attrs.frozen
class SoftKMeans:
    """The nearest class mean, after moving each mean towards the unlabelled items near it."""

    title: ClassVar[str] = "Soft k-means"
    paper: ClassVar[str] = "Ren et al. (2018), semi-supervised few-shot prototypes"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_unlabelled: ClassVar[bool] = True

    steps: int = attrs.field(default=1, validator=attrs.validators.ge(0))
    sharpness: float = attrs.field(default=15.0, validator=attrs.validators.gt(0))
    """The factor on squared distances, which the paper's network learns as its scale."""

    def fit(self, task: Task) -> Scoring:
        pool = task.train.items[:0] if task.unlabelled is None else task.unlabelled
        project = sphere_of(pool if len(pool) > len(task.train) else task.train.items)
        members, points = one_hot(task), project(pool)
        sums, counts = members.T @ project(task.train.items), members.sum(0)

        def assign(points: Array) -> Array:
            return softmax(self.sharpness * closeness(points, means, counts)).astype(points.dtype)

        means = sums / counts.clip(1)[:, None]
        for _ in range(self.steps):
            shares = assign(points)
            means = (sums + shares.T @ points) / (counts + shares.sum(0)).clip(1)[:, None]
        return Scoring(lambda new: assign(project(new)))
