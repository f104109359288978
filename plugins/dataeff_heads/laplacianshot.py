"""LaplacianShot (Ziko, Dolz, Granger and Ben Ayed, 2020)."""

from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.neighbours import distinct_neighbours, nearest
from dataeff_heads.pool_graph import normalized, sparse_rows
from dataeff_heads.vectors import Scoring, closeness, one_hot, softmax, sphere_of, unit

_SHARPNESS = 10.0
"""The factor on the cosines by which the rectification weighs each item."""


@attrs.frozen
class LaplacianShot:
    """LaplacianShot: the nearest class mean, with similar test items drawn to the same class."""

    paper: ClassVar[str] = "Ziko, Dolz, Granger and Ben Ayed (2020), LaplacianShot"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    transductive: ClassVar[bool] = True
    revision: ClassVar[int] = 2

    weight: float = attrs.field(default=0.7, validator=[attrs.validators.ge(0), attrs.validators.le(2)])
    """That of the neighbours. Up to 2, each step is sure to lower the objective."""
    neighbours: int = attrs.field(default=3, validator=attrs.validators.ge(1))
    steps: int = attrs.field(default=20, validator=attrs.validators.ge(0))

    def fit(self, task: Task) -> Scoring:
        project, members = sphere_of(task.train.items), one_hot(task)
        support = project(task.train.items)

        def probabilities(new: Array) -> Array:
            queries = project(new)
            kept, _, rows = distinct_neighbours(queries, self.neighbours)
            edges = sparse_rows(np.ones(rows.shape), rows, len(kept))
            unary = closeness(queries[kept], rectified(support, members, queries[kept]), members.sum(0))
            shares = self.assign(unary, normalized(edges + edges.T))
            copies = np.delete(np.arange(len(new)), kept)
            _, originals = nearest(queries[copies], queries[kept], 1)
            nodes = np.empty(len(new), int)
            nodes[kept] = np.arange(len(kept))
            nodes[copies] = originals[:, 0]
            return shares[nodes]

        return Scoring(probabilities)

    def assign(self, unary: Array, affinities: Any) -> Array:
        """Return the soft labels after the paper's updates, each of which minimizes its bound."""
        shares = softmax(unary)
        for _ in range(self.steps):
            shares = softmax(unary + self.weight * (affinities @ shares))
        return shares


def rectified(support: Array, members: Array, queries: Array) -> Array:
    """Return prototypes of unit length, from each class's labelled items and the queries nearest to it."""
    points = np.concatenate([support, queries])
    cosines = np.where(members.any(0), points @ unit(members.T @ support).T, -np.inf)
    assigned = np.concatenate([members, np.eye(members.shape[1])[cosines[len(support) :].argmax(1)]])
    return unit((assigned * softmax(_SHARPNESS * cosines)).astype(np.float32).T @ points)
