"""Label spreading (Zhou, Bousquet, Lal, Weston and Schölkopf, 2004)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.pool_graph import PoolGraph
from dataeff_heads.simpleshot import SimpleShot
from dataeff_heads.vectors import Scoring, one_hot


@attrs.frozen
class Spreading:
    """Lets the labels flow from item to item, along a graph that links each to its nearest neighbours."""

    title: ClassVar[str] = "Label spreading"
    paper: ClassVar[str] = (
        "Zhou, Bousquet, Lal, Weston and Schölkopf (2004), Learning with Local and Global Consistency"
    )
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_unlabelled: ClassVar[bool] = True

    alpha: float = attrs.field(default=0.9, validator=[attrs.validators.gt(0), attrs.validators.lt(1)])

    def fit(self, task: Task) -> Scoring:
        fallback = SimpleShot().fit(task)
        graph = PoolGraph.of(task.unlabelled)
        if graph is None:
            return fallback
        # The paper's F = (I − alpha·S)⁻¹ Y, where S = D^−½ W D^−½.
        roots, seeds = np.sqrt(graph.degrees)[:, None], graph.place(task.train.items).T @ one_hot(task)
        spread = np.maximum(roots * graph.diffuse(roots * seeds, self.alpha), 0)

        def probabilities(new: Array) -> Array:
            # The fallback decides only where no label arrives.
            scores = graph.place(new, recurring=True) @ spread + 1e-20 * fallback.probabilities(new)
            return np.asarray(scores / scores.sum(1, keepdims=True))

        return Scoring(probabilities)
