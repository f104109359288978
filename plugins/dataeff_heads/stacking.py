"""Stacking: the weights under which several classifiers' held-out scores best explain the labels."""

import math

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_heads.class_scores import class_softmax

_SCALE_FIRMNESS, _WEIGHT_FIRMNESS, _BIAS_FIRMNESS = 0.5, 10.0, 0.1
"""The prior's penalties on the squares of the changes."""


@attrs.frozen(eq=False)
class Blend:
    """A weight for each classifier and a bias for each class, which together make logits."""

    weights: Array
    biases: Array

    def logits(self, scores: Array) -> Array:
        """Turn scores (classifiers, classes, items) into logits (classes, items)."""
        return np.asarray(np.tensordot(self.weights, scores, 1) + self.biases[:, None])


def stack(scores: Array, labels: Array, *, usual: Array, scale: float, shares: Array | None = None) -> Blend:
    """Return the blend with the least log loss, under a prior around the weights scale × usual.

    `shares` are those of classes whose numbers of labels are uneven. Biases then account for them, which the
    weights would otherwise try to do. The result is always for equally likely classes.
    """
    from scipy.optimize import minimize

    n_classifiers, n_classes, count = scores.shape
    scores = scores.astype(float)
    # The targets are smoothed with one pseudo-count, so that a few right answers cannot give certainty.
    targets = (count * (np.arange(n_classes)[:, None] == labels) + 1 / n_classes) / (count + 1)
    log_shares = np.zeros(n_classes) if shares is None else np.log(shares)
    firmness = np.repeat([_SCALE_FIRMNESS, _WEIGHT_FIRMNESS, _BIAS_FIRMNESS], [1, n_classifiers, n_classes])

    def blend_after(change: Array) -> Blend:
        log_factor, moves, biases = np.split(change, [1, 1 + n_classifiers])
        return Blend(scale * math.exp(log_factor[0]) * (usual + moves), biases)

    def loss(change: Array) -> tuple[float, Array]:
        blend = blend_after(change)
        probabilities = class_softmax(blend.logits(scores) + log_shares[:, None])
        errors = probabilities - targets
        by_weight = np.tensordot(scores, errors, 2)
        gradient = np.r_[by_weight @ blend.weights, scale * math.exp(change[0]) * by_weight, errors.sum(1)]
        value = firmness @ change**2 - (targets * np.log(probabilities)).sum()
        return value, gradient + 2 * firmness * change

    bias_bounds = (0, 0) if shares is None else (None, None)
    bounds = [(-3, 3), *((-weight, 1) for weight in usual), *[bias_bounds] * n_classes]
    return blend_after(minimize(loss, np.zeros(len(firmness)), jac=True, method="L-BFGS-B", bounds=bounds).x)
