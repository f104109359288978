"""Kernel ridge regression, tuned by leave-one-out, on features and on their places in the pool's graph.

A view is one description of the items, as unit vectors. The first holds their features, and the second, if
there is a graph, their places in it.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.models import KernelModel, Sphere, restore, seen_class_biases
from dataeff_heads.vectors import fitted_sharpness, lift_for

LARGEST_SYSTEM = 4000
_MOST_TO_TUNE_ON = 600
_SHARPNESS = (0.5, 2.0, 6.0)
_RIDGES = (0.003, 0.03, 0.3)
_GRAPH_SHARPNESS = 3.0
_GRAPH_SHARES = (0.0, 0.05, 0.3, 0.9)
_ONLY_THE_GRAPH, _ENOUGH_TO_TUNE = 2.5, 8  # labels per class
_FACTORS, _USUAL_FACTOR = np.geomspace(1, 40, 12), 5.0


@attrs.frozen
class Kernel:
    """Scores each class by an item's similarity to the labelled items, with weights that it learns.

    It is kernel ridge regression on centred unit vectors, tuned by leave-one-out.
    """

    paper: ClassVar[str] = "Murphy (2012), Machine Learning: A Probabilistic Perspective"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)

    restore = staticmethod(restore)

    def fit(self, task: Task) -> KernelModel:
        features, labels = task.train.items, task.train.labels
        sphere = Sphere(centre=features.mean(0), lift=lift_for(features))
        points = sphere.points(features)
        setting, dual_weights = fit_kernel_ridge([points], labels, task.n_classes)
        dual_weights, biases = setting.for_exponential_kernel(dual_weights)
        return KernelModel(
            sphere=sphere,
            weights=np.zeros((points.shape[1], task.n_classes), np.float32),
            biases=biases + seen_class_biases(labels, task.n_classes),
            labelled=points,
            sharpness=setting.sharpness,
            dual_weights=dual_weights,
        )


@attrs.frozen
class KernelSetting:
    """A kernel on the products of unit vectors, and the ridge to use with it."""

    sharpness: float
    graph_share: float
    ridge: float

    def kernel(self, products: Sequence[Array]) -> Array:
        own = np.expm1(self.sharpness * products[0]) / math.expm1(self.sharpness)
        if self.graph_share:
            own += self.graph_share * (np.exp(_GRAPH_SHARPNESS * (products[1] - 1)) - own)
        return np.asarray(own)

    def for_exponential_kernel(self, dual_weights: Array) -> tuple[Array, Array]:
        """Return the dual weights and biases that give the same scores under `exponential_kernel`."""
        scaled = dual_weights / math.expm1(self.sharpness)
        return scaled * math.exp(self.sharpness), -scaled.sum(0, dtype=float)


def fit_kernel_ridge(views: Sequence[Array], labels: Array, n_classes: int) -> tuple[KernelSetting, Array]:
    """Return the tuned setting, and the dual weights (items, classes) that turn its kernel into logits."""
    targets = _centred_targets(labels, n_classes)
    setting, factor = tuned_setting(views, labels, n_classes)
    parts = _dealt(labels, LARGEST_SYSTEM)
    dual_weights = np.empty(targets.shape, np.float32)
    for rows in parts:
        part = [view[rows] for view in views]
        gram = setting.kernel(products_of(part, part)).astype(float) + setting.ridge * np.eye(len(rows))
        dual_weights[rows] = np.linalg.solve(gram, targets[rows]) * factor / len(parts)
    return setting, dual_weights


def tuned_setting(views: Sequence[Array], labels: Array, n_classes: int) -> tuple[KernelSetting, float]:
    """Return the setting for these views, and the factor that turns its scores into logits."""
    sample = _dealt(labels, _MOST_TO_TUNE_ON)[0]
    targets = _centred_targets(labels, n_classes)
    return _tuned([view[sample] for view in views], labels[sample], targets[sample])


def products_of(first: Sequence[Array], second: Sequence[Array]) -> list[Array]:
    """Return the products of two sets of items, in each view."""
    return [ours @ theirs.T for ours, theirs in zip(first, second, strict=True)]


def _centred_targets(labels: Array, n_classes: int) -> Array:
    targets = np.eye(n_classes)[labels]
    return np.asarray(targets - targets.mean(0))


def _dealt(labels: Array, most: int) -> list[Array]:
    """Parts with the same mix of classes, which keep time linear and memory bounded."""
    count, order = math.ceil(len(labels) / most), labels.argsort(kind="stable")
    return [order[part::count] for part in range(count)]


@attrs.frozen
class _Tried:
    """A setting, the factor that makes its scores logits, and how it does on left-out items."""

    setting: KernelSetting
    factor: float
    loss: float
    errors: int


def _tuned(views: Sequence[Array], labels: Array, targets: Array) -> tuple[KernelSetting, float]:
    counts, has_graph = np.bincount(labels), len(views) > 1
    per_class = len(labels) / np.count_nonzero(counts)
    kernels, ridges = _options(has_graph, per_class)
    testable = counts[labels] > 1
    if not testable.any():
        return KernelSetting(*kernels[0], ridges[0]), _USUAL_FACTOR
    products = products_of(views, views)

    def tried(sharpness: float, share: float, ridges: Sequence[float]) -> Iterator[_Tried]:
        values, vectors = np.linalg.eigh(KernelSetting(sharpness, share, 0).kernel(products).astype(float))
        for ridge in ridges:
            scaled = vectors / (values.clip(0) + ridge)
            residuals = scaled @ (vectors.T @ targets) / (scaled * vectors).sum(1)[:, None]
            held_out = (targets - residuals)[testable]
            factor, loss = fitted_sharpness(held_out, labels[testable], _FACTORS)
            yield _Tried(
                KernelSetting(sharpness, share, ridge),
                factor,
                loss,
                np.sum(held_out.argmax(1) != labels[testable]),
            )

    best = min((each for kernel in kernels for each in tried(*kernel, ridges)), key=lambda each: each.loss)
    if has_graph and per_class > _ONLY_THE_GRAPH:
        # Where the clusters are the classes, the least loss comes from fitting the odd stray label.
        [smooth] = tried(_SHARPNESS[0], _GRAPH_SHARES[-1], [1.0])
        best = smooth if smooth.errors <= min(best.errors + 1, 0.1 * testable.sum()) else best
    return best.setting, best.factor


def _options(has_graph: bool, per_class: float) -> tuple[list[tuple[float, float]], Sequence[float]]:
    """Return the kernels to try, each a sharpness with the graph's share, and the ridges to try."""
    if per_class >= _ENOUGH_TO_TUNE:
        return list(itertools.product(_SHARPNESS, _GRAPH_SHARES if has_graph else [0.0])), _RIDGES
    # With fewer labels, leave-one-out chooses worse than this rule: the fewer, the more the graph counts.
    if has_graph:
        return [(_SHARPNESS[0], min(1, _ONLY_THE_GRAPH / per_class))], [0.3]
    return [(_SHARPNESS[0], 0.0)], [0.03]
