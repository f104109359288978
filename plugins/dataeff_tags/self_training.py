"""One round of self-training on the pool, which finds the directions that the pool's tagged items share."""

import attrs
import numpy as np

from dataeff_core import Array, Samples
from dataeff_tags.model import TagModel

_LABEL_WEIGHT = 3
"""A labelled item counts as so many of the pool."""
_SHARPENING = 2
_LARGEST_SHARE = 0.9
_BIAS_STEPS = 8


def self_trained(model: TagModel, train: Samples, pool: Array) -> TagModel:
    """Mix the model with a linear one that learns from the labels and from its own answers on the pool.

    The linear model's share grows with how sure those answers are, and ends when labels outnumber them.
    """
    from scipy.special import expit, logit
    from sklearn.linear_model import Ridge

    if len(train) >= len(pool):
        return model
    logits = model.logits(pool)
    probabilities = expit(logits)
    answers = expit(_SHARPENING * (logits - logit(model.threshold)))
    points = model.points(pool)
    student = Ridge(alpha=1.0).fit(
        np.concatenate([points, model.points(train.items)]),
        np.concatenate([answers, train.labels]),
        sample_weight=np.repeat([1, _LABEL_WEIGHT], [len(pool), len(train)]),
    )
    weights = student.coef_.reshape(logits.shape[1], -1).T.astype(float)
    spread = (points @ weights).std(0).mean()
    if not spread:
        return model
    weights *= logits.std(0).mean() / spread

    expected_precision = np.square(probabilities).sum() / probabilities.sum()
    share = _LARGEST_SHARE * expected_precision * (1 - len(train) / len(pool))
    mixed = (1 - share) * logits + share * points @ weights
    shifts = _shifts_to(probabilities.sum(0), mixed, start=(logits - mixed).mean(0))
    return attrs.evolve(
        model,
        dual_weights=(1 - share) * model.dual_weights,
        weights=(1 - share) * model.weights + share * weights,
        biases=(1 - share) * model.biases + shifts,
    )


def _shifts_to(counts: Array, logits: Array, *, start: Array) -> Array:
    """Return what to add to each tag's logits so that so many items are expected to have it."""
    from scipy.special import expit

    shifts = start
    for _ in range(_BIAS_STEPS):
        probabilities = expit(logits + shifts)
        slopes = (probabilities * (1 - probabilities)).sum(0).clip(min=1e-12)
        shifts = shifts + np.clip((counts - probabilities.sum(0)) / slopes, -1, 1)
    return shifts
