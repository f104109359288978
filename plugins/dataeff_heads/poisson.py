"""Poisson learning (Calder, Cook, Thorpe and Slepčev, 2020)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.pool_graph import PoolGraph
from dataeff_heads.simpleshot import SimpleShot
from dataeff_heads.vectors import Scoring, one_hot, softmax, unit

_SHARPNESS = 5.0


@attrs.frozen
class Poisson:
    """Spreads the labels over a graph of the unlabelled items, with each label as a source of its class."""

    title: ClassVar[str] = "Poisson learning"
    paper: ClassVar[str] = "Calder, Cook, Thorpe and Slepčev (2020), Poisson Learning"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_unlabelled: ClassVar[bool] = True

    def fit(self, task: Task) -> Scoring:
        fallback = SimpleShot().fit(task)
        graph = PoolGraph.of(task.unlabelled)
        if graph is None:
            return fallback
        potentials, shares = solve(graph, graph.place(task.train.items).T @ one_hot(task))

        def probabilities(new: Array) -> Array:
            places = graph.place(new, recurring=True)
            arrives = places @ shares > 0
            reached = arrives.any(1, keepdims=True)
            scores = np.where(arrives | ~reached, _SHARPNESS * unit(places @ potentials), -np.inf)
            return np.where(reached, softmax(scores), fallback.probabilities(new))

        return Scoring(probabilities)


def solve(graph: PoolGraph, seeds: Array) -> tuple[Array, Array]:
    """Return each node's potentials, and the classes' shares of the labels in its connected component.

    `seeds` count each node's labels. The equation has a solution only if each component's sources sum to 0.
    """
    from scipy.sparse.csgraph import connected_components

    n_components, component = connected_components(graph.edges, connection="strong")
    totals = np.zeros((n_components, seeds.shape[1]), np.float32)
    counts = seeds.sum(1)
    labelled = np.flatnonzero(counts)
    np.add.at(totals, component[labelled], seeds[labelled])
    shares = (totals / totals.sum(1, keepdims=True).clip(1e-9))[component]
    # Just below 1, so that rounding cannot leave the system without a solution.
    potentials = graph.diffuse(seeds - counts[:, None] * shares, 1 - 1e-6)
    return potentials / shares.clip(1e-9), shares  # the paper's correction for unequal numbers of labels
