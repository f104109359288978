"""Estimates the classes' shares of a pool from zero-shot scores, with no label."""

import numpy as np

from dataeff_core import Array
from dataeff_heads.class_scores import class_softmax

_STEPS = 30
_FIRST_SHARPNESS = 3.0
_EVEN_SHARE = 0.1
"""The prior of each step is so far moved towards equal classes, or a class could never come back."""
_TOTAL_RIDGE, _WITHIN_RIDGE = 0.05, 0.02


def estimate_shares(scores: Array, names: Array) -> Array:
    """Fit a Gaussian mixture to standardized zero-shot `scores` (classes, items), and return its weights.

    Each class's mean lies in the direction of its row of `names`, and one length serves all. So a class that
    the pool lacks cannot move into the cluster of another, as it would with a free mean.
    """
    scores = scores.astype(float)
    n_classes, count = scores.shape
    names = names - names.mean(0)
    products = (names @ names.T).astype(float)
    centre = scores.mean(1, keepdims=True)
    total = np.cov(scores, bias=True)
    metric = np.linalg.inv(total + _TOTAL_RIDGE * np.eye(n_classes))

    memberships = class_softmax(_FIRST_SHARPNESS * scores)
    for _ in range(_STEPS):
        shares = memberships.mean(1)
        directions = products - (products @ shares)[:, None]
        observed = (scores - centre) @ memberships.T / count
        between = (directions * shares) @ directions.T
        length = np.trace(directions.T @ metric @ observed) / max(np.trace(metric @ between), 1e-12)
        means = length * directions
        within = total - observed @ means.T - means @ observed.T + length**2 * between

        weights = np.linalg.solve(within + _WITHIN_RIDGE * np.eye(n_classes), means).T
        biases = -(weights * (means / 2 + centre).T).sum(1)
        biases += np.log((1 - _EVEN_SHARE) * shares + _EVEN_SHARE / n_classes)
        memberships = class_softmax(weights @ scores + biases[:, None])
    return np.asarray(shares)
