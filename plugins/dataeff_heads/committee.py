"""The classifiers of `consensus`. Their scores have a row for each class."""

import itertools
import math
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.contract import Column
from dataeff_core.frozen import fit_probe
from dataeff_heads.class_scores import Linear, spread, standardized
from dataeff_heads.kernel import KernelSetting, tuned_setting
from dataeff_heads.pool_graph import PoolGraph
from dataeff_heads.pool_space import PoolSpace
from dataeff_heads.self_training import self_train
from dataeff_heads.stacking import Blend, stack
from dataeff_heads.vectors import unit

MOST_TO_LEARN_FROM = 10_000
PLAIN, LEADING, POISSON, DISCRIMINANT = range(4)
"""The places of the classifiers among scores and weights. The probe and further ones may follow."""

_PLAIN_KERNEL = KernelSetting(sharpness=2.0, graph_share=0, ridge=0.1)
_LEADING_KERNEL = KernelSetting(sharpness=2.0, graph_share=0, ridge=0.3)
_SPARE_AXES = 5
_POISSON_STEPS = 30
_USUAL_WEIGHTS = np.array([0, 1, 1, 10]) / 12
_UNEVEN_WEIGHTS = np.array([0.3, 0.05, 0.0, 0.1, 0.55])
_MANY_LABELS = 24
"""So many labels per class are enough to tune the plain kernel, and to tell that classes are uneven."""
_UNEVEN_RATIO = 2
_LARGEST_PLAIN_SHARE = 0.4
_EVEN_VARIANCES = 0.1
_ADVICE_VOTES = 2.5
"""Times its share, this is the advice's weight in the vote on the pool."""
_FOLDS, _ENOUGH_HELD_OUT = 4, 150


@attrs.frozen(eq=False, kw_only=True)
class Views:
    """Some items, as each of the classifiers sees them."""

    features: Array
    points: Array
    plain_kernel: Array
    """(labelled items, items), like `leading_kernel`."""
    leading_kernel: Array
    from_nodes: Callable[[Array], Array]
    """Takes values on the graph's nodes to the items."""


@attrs.frozen(eq=False)
class Advice:
    """What is known without labels, as one more classifier."""

    classifier: Linear
    share: float
    """Its usual share of the weights."""
    scale: float
    """The factor that turns its standardized scores into logits."""


@attrs.frozen(eq=False, kw_only=True)
class Members:
    """The classifiers, fitted to some of the labels."""

    plain_weights: Array
    leading_weights: Array
    potentials: Array
    discriminant: Linear
    probe: Linear | None
    further: list[Linear]
    """The discriminant's part on each joined encoder, and then the advice."""
    spreads: Array
    """That of each classifier's scores on the pool."""

    def scores(self, views: Views) -> Array:
        """Return the standardized scores, (classifiers, classes, items)."""
        each = [
            self.plain_weights @ views.plain_kernel,
            self.leading_weights @ views.leading_kernel,
            views.from_nodes(self.potentials).T,
            self.discriminant.scores(views.points),
        ]
        if self.probe:
            each.append(self.probe.scores(views.features))
        each += [classifier.scores(views.points) for classifier in self.further]
        scores = np.stack(each)
        return np.asarray((scores - scores.mean(1, keepdims=True)) / self.spreads[:, None, None])


def joined_parts(columns: Sequence[Column]) -> list[slice]:
    """Return the features of each encoder that `joined` has put side by side. Others have no parts."""
    parts = []
    start = 0
    for column, run in itertools.groupby(columns):
        stop = start + len(list(run))
        if column.kind == "encoder":
            parts.append(slice(start, stop))
        start = stop
    return parts


class Committee:
    """Fits the classifiers, and holds all that their fits to different folds share."""

    def __init__(
        self,
        graph: PoolGraph,
        pool: Array,
        features: Array,
        labels: Array,
        *,
        parts: Sequence[slice] = (),
        advice: Advice | None = None,
    ) -> None:
        sample = pool[graph.kept[:MOST_TO_LEARN_FROM]]
        self.graph = graph
        self.space = PoolSpace.of(sample)
        self.labels = labels
        self.parts = parts
        self.advice = advice
        self.counts = np.bincount(labels)
        self.n_classes = len(self.counts)
        self.places = graph.place(features)
        self.points = self.space.sphere.points(features)
        self.leading = self.space.leading(self.points, self.n_classes + _SPARE_AXES)
        has_many_labels = self.counts.mean() >= _MANY_LABELS
        self.is_uneven = are_uneven(self.counts)
        self.plain = _PLAIN_KERNEL
        if has_many_labels:
            self.plain, _ = tuned_setting([self.points], labels, self.n_classes)
        self.labelled = self.views(features, self.places.dot)
        self.pool = self.views(sample, lambda nodes: nodes[: len(sample)])

    def views(self, features: Array, from_nodes: Callable[[Array], Array]) -> Views:
        points = self.space.sphere.points(features)
        leading = self.space.leading(points, self.n_classes + _SPARE_AXES)
        return Views(
            features=features,
            points=points,
            plain_kernel=self.plain.kernel([self.points @ points.T]),
            leading_kernel=_LEADING_KERNEL.kernel([self.leading @ leading.T]),
            from_nodes=from_nodes,
        )

    def fit(self, rows: Array) -> Members:
        """Fit the classifiers to these labelled items."""
        one_hot = np.zeros((self.n_classes, len(self.labels)), np.float32)
        one_hot[self.labels[rows], rows] = 1
        plain_weights = _ridge(self.labelled.plain_kernel, one_hot, rows, self.plain.ridge)
        leading_weights = _ridge(self.labelled.leading_kernel, one_hot, rows, _LEADING_KERNEL.ridge)
        potentials = self._poisson(one_hot)
        on_pool = [
            plain_weights @ self.pool.plain_kernel,
            leading_weights @ self.pool.leading_kernel,
            self.pool.from_nodes(potentials).T,
        ]
        vote = standardized(np.sum([standardized(scores) for scores in on_pool], 0))
        if self.advice:
            advised = standardized(self.advice.classifier.scores(self.pool.points))
            vote = standardized(vote + _ADVICE_VOTES * self.advice.share * advised)
        discriminant = self_train(
            self.space, self.pool.points, vote, sums=one_hot @ self.points, counts=one_hot.sum(1)
        )
        on_pool.append(discriminant.scores(self.pool.points))
        probe = None
        if self.is_uneven:
            probe = self._probe(rows)
            on_pool.append(probe.scores(self.pool.features))
        further = [self._part_of(discriminant, part) for part in self.parts]
        if self.advice:
            further.append(self.advice.classifier)
        on_pool += [classifier.scores(self.pool.points) for classifier in further]
        return Members(
            plain_weights=plain_weights,
            leading_weights=leading_weights,
            potentials=potentials,
            discriminant=discriminant,
            probe=probe,
            further=further,
            spreads=np.array([spread(scores) for scores in on_pool]),
        )

    def _poisson(self, one_hot: Array) -> Array:
        """Return the nodes' potentials after a few steps of Poisson learning, scaled to unit length."""
        sources = one_hot / one_hot.sum(1, keepdims=True)
        start = self.places.T @ (sources - sources.mean(0)).T / self.graph.degrees[:, None]
        potentials = start
        for _ in range(_POISSON_STEPS - 1):
            potentials = self.graph.walk @ potentials
            potentials += start
        return unit(potentials)

    def _probe(self, rows: Array) -> Linear:
        """Return the linear probe, with each class's mean score on the pool taken off."""
        probe = fit_probe(self.labelled.features[rows], self.labels[rows], self.n_classes)
        weights, _ = probe.linear_map()
        return Linear(weights, -weights @ self.pool.features.mean(0)[:, None])

    def _part_of(self, discriminant: Linear, part: slice) -> Linear:
        """Return the discriminant on one encoder's features alone, centred on the pool."""
        weights = np.zeros_like(discriminant.weights)
        weights[:, part] = discriminant.weights[:, part]
        return Linear(weights, -weights @ self.space.arrays["mean"][:, None])

    def blend(self) -> Blend:
        """Return the classifiers' weights: the usual ones, moved by cross-validation."""
        usual = np.append(self.usual_weights(), np.zeros(len(self.parts)))
        scale = 0.7 * math.log(min(self.n_classes, 10))
        if self.advice:
            share = self.advice.share
            usual = np.append((1 - share) * usual, share)
            scale += share * (self.advice.scale - scale)
        order = self.labels.argsort(kind="stable")
        testable = order[self.counts[self.labels[order]] > 1]
        if not len(testable):
            return Blend(scale * usual, np.zeros(self.n_classes))
        n_folds = min(_FOLDS, self.counts.max())
        folds = [testable[fold::n_folds] for fold in range(n_folds)]
        if not self.is_uneven:  # a rare class needs every fold
            folds = folds[: math.ceil(_ENOUGH_HELD_OUT / len(folds[0]))]
        held_out = [self.fit(np.setdiff1d(order, fold)).scores(self.labelled)[:, :, fold] for fold in folds]
        return stack(
            np.concatenate(held_out, 2),
            self.labels[np.concatenate(folds)],
            usual=usual,
            scale=scale,
            shares=self.counts / len(self.labels) if self.is_uneven else None,
        )

    def usual_weights(self) -> Array:
        """Return the weights before any cross-validation, without those of the further classifiers."""
        if self.is_uneven:  # a rare class is seldom a cluster of the pool
            return _UNEVEN_WEIGHTS
        # Clusters would show as axes of more variance. Without such, the pool can only mislead.
        trust = min(1, self.space.unevenness() / _EVEN_VARIANCES)
        trust *= 1 - min(_LARGEST_PLAIN_SHARE, self.counts.mean() / _MANY_LABELS)
        weights = trust * _USUAL_WEIGHTS
        weights[PLAIN] += 1 - trust
        return np.asarray(weights)


def are_uneven(counts: Array) -> bool:
    """Return whether the classes' numbers of labels are many, and far from equal."""
    return bool(counts.mean() >= _MANY_LABELS and counts.max() >= _UNEVEN_RATIO * counts.min())


def _ridge(kernel: Array, one_hot: Array, rows: Array, ridge: float) -> Array:
    """Return the dual weights of kernel ridge regression on these rows, with all classes counting alike."""
    counts, weights = one_hot.sum(1), np.zeros_like(one_hot)
    gram = kernel[np.ix_(rows, rows)] + np.diag(ridge * (counts @ one_hot[:, rows]) / counts.mean())
    weights[:, rows] = np.linalg.solve(gram, one_hot[:, rows].T - 1 / len(one_hot)).T
    return weights
