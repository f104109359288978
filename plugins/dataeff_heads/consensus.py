"""Consensus: three classifiers vote on the pool, a fourth learns from the vote, and the labels weigh them.

Scores here have a row for each class, since NumPy is slow along a short last axis.
"""

import math
from collections.abc import Callable
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.kernel import LARGEST_SYSTEM, Kernel, KernelSetting, tuned_setting
from dataeff_heads.pool_graph import PoolGraph
from dataeff_heads.pool_space import PoolSpace
from dataeff_heads.vectors import Scoring, unit

_MOST_TO_LEARN_FROM = 10_000
_BATCH = 4096
# studies/tune_heads.py scores changes to the constants below.
_PLAIN, _LEADING = KernelSetting(2.0, 0, 0.1), KernelSetting(2.0, 0, 0.3)
_SPARE_AXES, _POISSON_STEPS = 5, 30
_ROUNDS, _SHARPNESS, _DISCRIMINANT_VOTES = 6, 3.0, 3.0
_USUAL_WEIGHTS = np.array([0, 1, 1, 10]) / 12
_MANY_LABELS, _PLAIN_SHARE, _EVEN = 24, 0.4, 0.1
_FOLDS, _ENOUGH_HELD_OUT, _FIRMNESS = 4, 150, 10.0

Views = tuple[Array, Array, Array, Callable[[Array], Array]]
"""Of some items: the two kernels with all labelled items, the points, and the map from nodes to them."""


@attrs.frozen
class Consensus:
    """Kernels and the graph vote on the pool, a discriminant learns from that, and the labels weigh them."""

    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_unlabelled: ClassVar[bool] = True

    def fit(self, task: Task) -> Scoring:
        seen, labels = np.unique(task.train.labels, return_inverse=True)
        usable = len(seen) > 1 and len(labels) <= LARGEST_SYSTEM
        if task.unlabelled is None or not usable or (graph := PoolGraph.of(task.unlabelled)) is None:
            return Kernel().fit(task)
        committee = _Committee(graph, task.unlabelled, task.train.items, labels)
        weights, score = committee.weigh(), committee.fit(np.arange(len(labels)))

        def probabilities(new: Array) -> Array:
            places, found = graph.place(new, recurring=True), np.zeros((len(new), task.n_classes))
            for part in (slice(start, start + _BATCH) for start in range(0, len(new), _BATCH)):
                scores = score(committee.views(new[part], places[part].dot))
                found[part, seen] = _softmax(np.tensordot(weights, scores, 1)).T
            return found

        return Scoring(probabilities)


class _Committee:
    """The four classifiers, with all that their fits to different folds share."""

    def __init__(self, graph: PoolGraph, pool: Array, features: Array, labels: Array) -> None:
        sample = pool[graph.kept[:_MOST_TO_LEARN_FROM]]
        self.graph, self.space, self.labels = graph, PoolSpace.of(sample), labels
        self.n_classes, self.places = int(labels.max()) + 1, graph.place(features)
        self.points = self.space.points(features)
        self.leading = self.space.leading(self.points, self.n_classes + _SPARE_AXES)
        self.per_class = len(labels) / self.n_classes
        is_tuned = self.per_class >= _MANY_LABELS
        self.plain = tuned_setting([self.points], labels, self.n_classes)[0] if is_tuned else _PLAIN
        self.labelled = self.views(features, self.places.dot)
        self.pool = self.views(sample, lambda nodes: nodes[: len(sample)])

    def views(self, features: Array, from_nodes: Callable[[Array], Array]) -> Views:
        points = self.space.points(features)
        leading = self.space.leading(points, self.n_classes + _SPARE_AXES)
        kernels = self.plain.kernel([self.points @ points.T]), _LEADING.kernel([self.leading @ leading.T])
        return *kernels, points, from_nodes

    def fit(self, rows: Array) -> Callable[[Views], Array]:
        """Fit to these labelled items. The result gives standardized scores, (4, classes, items)."""
        members = np.zeros((self.n_classes, len(self.labels)), np.float32)
        members[self.labels[rows], rows] = 1
        plain = _ridge(self.labelled[0], members, rows, self.plain.ridge)
        leading = _ridge(self.labelled[1], members, rows, _LEADING.ridge)
        potentials = self._poisson(members)

        def vote(views: Views) -> list[Array]:
            return [plain @ views[0], leading @ views[1], views[3](potentials).T]

        votes, points = vote(self.pool), self.pool[2]
        weights, biases = self._self_train(_standardized(np.sum([*map(_standardized, votes)], 0)), members)
        spreads = np.array([_spread(scores) for scores in (*votes, weights @ points.T + biases)])

        def score(views: Views) -> Array:
            scores = np.stack([*vote(views), weights @ views[2].T + biases])
            return np.asarray((scores - scores.mean(1, keepdims=True)) / spreads[:, None, None])

        return score

    def _poisson(self, members: Array) -> Array:
        """Return the nodes' potentials after a few steps of Poisson learning, scaled to unit length."""
        sources = members / members.sum(1, keepdims=True)
        degrees = self.graph.degrees[:, None]
        potentials = start = self.places.T @ (sources - sources.mean(0)).T / degrees
        for _ in range(_POISSON_STEPS - 1):
            potentials = self.graph.walk @ potentials
            potentials += start
        return unit(potentials)

    def _self_train(self, vote: Array, members: Array) -> tuple[Array, Array]:
        """Return a linear discriminant, fitted in turns to soft labels from the vote and from itself."""
        points, sums, scores = self.pool[2], members @ self.points, vote
        for _ in range(_ROUNDS):
            soft = _softmax(_SHARPNESS * scores)
            soft /= np.sqrt(soft.sum(1, keepdims=True))  # halfway to equal classes, so that none takes over
            soft /= soft.sum(0)
            masses, totals = soft.sum(1, keepdims=True), soft @ points
            means = (totals + sums) / (masses + members.sum(1, keepdims=True))
            weights, biases = self.space.discriminant(means, totals / masses, masses / len(points))
            scores = _standardized(vote + _DISCRIMINANT_VOTES * _standardized(weights @ points.T + biases))
        return weights, biases

    def weigh(self) -> Array:
        """Return the classifiers' weights, which make logits: the usual ones, moved by cross-validation."""
        # Clusters would show as axes of more variance. Without such, the pool can only mislead.
        trust = min(1, self.space.unevenness() / _EVEN)
        trust *= 1 - min(_PLAIN_SHARE, self.per_class / _MANY_LABELS)
        usual, scale = trust * _USUAL_WEIGHTS + [1 - trust, 0, 0, 0], 0.7 * math.log(min(self.n_classes, 10))
        order = self.labels.argsort(kind="stable")
        counts = np.bincount(self.labels)
        testable, n_folds = order[counts[self.labels[order]] > 1], min(_FOLDS, counts.max())
        folds = [testable[fold::n_folds] for fold in range(n_folds)]
        if not len(testable):
            return np.asarray(scale * usual)
        folds = folds[: math.ceil(_ENOUGH_HELD_OUT / len(folds[0]))]
        held_out = [self.fit(np.setdiff1d(order, fold))(self.labelled)[:, :, fold] for fold in folds]
        return _stacked(np.concatenate(held_out, 2), self.labels[np.concatenate(folds)], usual, scale)


def _ridge(kernel: Array, members: Array, rows: Array, ridge: float) -> Array:
    """Return the dual weights of kernel ridge regression on these rows, with all classes counting alike."""
    counts, weights = members.sum(1), np.zeros_like(members)
    gram = kernel[np.ix_(rows, rows)] + np.diag(ridge * (counts @ members[:, rows]) / counts.mean())
    weights[:, rows] = np.linalg.solve(gram, members[:, rows].T - 1 / len(members)).T
    return weights


def _stacked(scores: Array, labels: Array, usual: Array, scale: float) -> Array:
    """Return the weights with the least log loss on held-out scores, under a prior around scale × usual."""
    from scipy.optimize import minimize

    count, n_classes = len(labels), scores.shape[1]
    # The targets are smoothed with one pseudo-count, so that a few right answers cannot give certainty.
    targets = (count * (np.arange(n_classes)[:, None] == labels) + 1 / n_classes) / (count + 1)
    firmness, scores = np.array([0.5, *[_FIRMNESS] * len(usual)]), scores.astype(float)

    def loss(change: Array) -> tuple[float, Array]:
        factor = scale * math.exp(change[0])
        shares = _softmax(np.tensordot(weights := factor * (usual + change[1:]), scores, 1))
        slope = np.tensordot(scores, shares - targets, 2)
        value = firmness @ change**2 - (targets * np.log(shares)).sum()
        return value, np.append(slope @ weights, factor * slope) + 2 * firmness * change

    bounds = [(-3, 3), *((-weight, 1) for weight in usual)]
    change = minimize(loss, np.zeros(len(firmness)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.asarray(scale * math.exp(change[0]) * (usual + change[1:]))


def _spread(scores: Array) -> float:
    return float(np.sqrt(scores.var(0).mean())) + 1e-12


def _standardized(scores: Array) -> Array:
    return np.asarray((scores - scores.mean(0)) / _spread(scores))


def _softmax(scores: Array) -> Array:
    shares = np.exp(np.maximum(scores - scores.max(0), -50))  # the floor keeps every class's mass above 0
    return np.asarray(shares / shares.sum(0))
