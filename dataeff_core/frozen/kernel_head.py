"""Kernel ridge regression, tuned by leave-one-out, on features and on their places in the pool's graph."""

import itertools
import math
from collections.abc import Callable, Sequence

import attrs
import numpy as np

from dataeff_core.contract.samples import Array
from dataeff_core.frozen.heads import directions, fitted_sharpness, lift_for, softmax

_LARGEST_SYSTEM = 4000
_MOST_TO_TUNE_ON = 600
_SHARPNESS = (0.5, 2.0, 6.0)
_RIDGES = (0.003, 0.03, 0.3)
_GRAPH_SHARPNESS = 3.0
_GRAPH_SHARES = (0.0, 0.05, 0.3, 0.9)
_ENOUGH_TO_TUNE = 8
_FACTORS, _USUAL_FACTOR = np.geomspace(1, 40, 12), 5.0


@attrs.frozen
class _Setting:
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
    sample = _dealt(labels, _MOST_TO_TUNE_ON)[0]
    setting, factor = _tuned([view[sample] for view in known], labels[sample], targets[sample])
    parts = []
    for rows in _dealt(labels, _LARGEST_SYSTEM):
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


def _products(first: Sequence[Array], second: Sequence[Array]) -> list[Array]:
    return [ours @ theirs.T for ours, theirs in zip(first, second, strict=True)]


def _dealt(labels: Array, most: int) -> list[Array]:
    """Parts with the same mix of classes, which keep time linear and memory bounded."""
    count, order = math.ceil(len(labels) / most), labels.argsort(kind="stable")
    return [order[part::count] for part in range(count)]


def _tuned(known: Sequence[Array], labels: Array, targets: Array) -> tuple[_Setting, float]:
    """The setting of the least log loss on left-out items, and the factor that makes scores logits."""
    counts = np.bincount(labels)
    kernels, ridges = _options(len(known) > 1, len(labels) / np.count_nonzero(counts))
    if not (testable := counts[labels] > 1).any():
        return _Setting(*kernels[0], ridges[0]), _USUAL_FACTOR
    products, found = _products(known, known), []
    for sharpness, share in kernels:
        values, vectors = np.linalg.eigh(_Setting(sharpness, share, 0).kernel(products).astype(float))
        for ridge in ridges:
            scaled = vectors / (values.clip(0) + ridge)
            held_out = targets - scaled @ (vectors.T @ targets) / (scaled * vectors).sum(1)[:, None]
            factor, loss = fitted_sharpness(held_out[testable], labels[testable], _FACTORS)
            found.append((loss, _Setting(sharpness, share, ridge), factor))
    return min(found, key=lambda option: option[0])[1:]


def _options(has_graph: bool, per_class: float) -> tuple[list[tuple[float, float]], Sequence[float]]:
    """Sharpness with the graph's share; and ridges. studies/tune_heads.py scores changes to them."""
    if per_class >= _ENOUGH_TO_TUNE:
        return list(itertools.product(_SHARPNESS, _GRAPH_SHARES if has_graph else [0.0])), _RIDGES
    # With fewer labels, leave-one-out chooses worse than this rule: the fewer, the more the graph counts.
    return [(_SHARPNESS[0], has_graph * min(1, 2.5 / per_class))], [0.3 if has_graph else 0.03]
