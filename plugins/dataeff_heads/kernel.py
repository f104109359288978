"""Kernel ridge regression, tuned by leave-one-out, on features and on their places in the pool's graph."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.vectors import Scoring, directions, fitted_sharpness, lift_for, softmax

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
    """Kernel ridge regression on centred unit vectors, tuned by leave-one-out."""

    inputs: ClassVar[tuple[str, ...]] = ("vectors",)

    def fit(self, task: Task) -> Scoring:
        return Scoring(fit_kernel_head([task.train.items], task.train.labels, task.n_classes))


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


def fit_kernel_head(views: Sequence[Array], labels: Array, n_classes: int) -> Callable[..., Array]:
    """`views` are the features and, with a graph, the places in it. So are the arguments of the result."""
    centre, lift = views[0].mean(0), lift_for(views[0])

    def prepared(features: Array, *places: Array) -> list[Array]:
        return [directions(features - centre, lift), *places]

    known, targets = prepared(*views), np.eye(n_classes)[labels]
    targets -= targets.mean(0)
    setting, factor = tuned_setting(known, labels, n_classes)
    parts = []
    for rows in _dealt(labels, LARGEST_SYSTEM):
        part = [view[rows] for view in known]
        gram = setting.kernel(_products(part, part)).astype(float) + setting.ridge * np.eye(len(rows))
        parts.append((part, np.linalg.solve(gram, targets[rows]).astype(np.float32)))
    absent = np.where(np.bincount(labels, minlength=n_classes), 0, -np.inf)

    def probabilities(*new: Array) -> Array:
        scores = np.zeros((len(new[0]), n_classes))
        for start in range(0, len(scores), 2048):
            batch = prepared(*(view[start : start + 2048] for view in new))
            for part, weights in parts:
                scores[start : start + 2048] += setting.kernel(_products(batch, part)) @ weights
        return softmax(factor * scores / len(parts) + absent)

    return probabilities


def tuned_setting(known: Sequence[Array], labels: Array, n_classes: int) -> tuple[KernelSetting, float]:
    """Return the setting for these views of unit length, and the factor that turns its scores into logits."""
    sample, targets = _dealt(labels, _MOST_TO_TUNE_ON)[0], np.eye(n_classes)[labels]
    return _tuned([view[sample] for view in known], labels[sample], (targets - targets.mean(0))[sample])


def _products(first: Sequence[Array], second: Sequence[Array]) -> list[Array]:
    return [ours @ theirs.T for ours, theirs in zip(first, second, strict=True)]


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


def _tuned(known: Sequence[Array], labels: Array, targets: Array) -> tuple[KernelSetting, float]:
    counts, has_graph = np.bincount(labels), len(known) > 1
    per_class = len(labels) / np.count_nonzero(counts)
    kernels, ridges = _options(has_graph, per_class)
    if not (testable := counts[labels] > 1).any():
        return KernelSetting(*kernels[0], ridges[0]), _USUAL_FACTOR
    products = _products(known, known)

    def tried(sharpness: float, share: float, ridges: Sequence[float]) -> Iterator[_Tried]:
        values, vectors = np.linalg.eigh(KernelSetting(sharpness, share, 0).kernel(products).astype(float))
        for ridge in ridges:
            scaled = vectors / (values.clip(0) + ridge)
            held_out = (targets - scaled @ (vectors.T @ targets) / (scaled * vectors).sum(1)[:, None])[
                testable
            ]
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
    """Sharpness with the graph's share; and ridges. studies/tune_heads.py scores changes to them."""
    if per_class >= _ENOUGH_TO_TUNE:
        return list(itertools.product(_SHARPNESS, _GRAPH_SHARES if has_graph else [0.0])), _RIDGES
    # With fewer labels, leave-one-out chooses worse than this rule: the fewer, the more the graph counts.
    return [(_SHARPNESS[0], has_graph * min(1, _ONLY_THE_GRAPH / per_class))], [0.3 if has_graph else 0.03]
