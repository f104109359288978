"""SimpleShot (Wang, Chao, Weinberger and van der Maaten, 2019)."""

from typing import ClassVar

import attrs

from dataeff_core import Task
from dataeff_heads.nearest_mean import fit_nearest_mean
from dataeff_heads.vectors import Scoring, sphere_of


@attrs.frozen
class SimpleShot:
    """SimpleShot: the nearest class mean, after centring the features and scaling them to unit length."""

    paper: ClassVar[str] = "Wang, Chao, Weinberger and van der Maaten (2019), SimpleShot"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)

    def fit(self, task: Task) -> Scoring:
        project = sphere_of(task.train.items)
        classify = fit_nearest_mean(project(task.train.items), task.train.labels, task.n_classes)
        return Scoring(lambda new: classify(project(new)))
