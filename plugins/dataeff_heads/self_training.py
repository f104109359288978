"""A linear discriminant that learns from a vote on the pool, and from itself."""

import numpy as np

from dataeff_core import Array
from dataeff_heads.class_scores import Linear, class_softmax, standardized
from dataeff_heads.pool_space import PoolSpace

_ROUNDS = 6
_SHARPNESS = 3.0
_OWN_VOTES = 3.0


def self_train(space: PoolSpace, points: Array, vote: Array, *, sums: Array, counts: Array) -> Linear:
    """Return the discriminant for a standardized `vote` (classes, points).

    `sums` and `counts` are those of each class's labelled points.
    """
    scores = vote
    for _ in range(_ROUNDS):
        soft = class_softmax(_SHARPNESS * scores)
        soft /= np.sqrt(soft.sum(1, keepdims=True))  # halfway to equal classes, so that none takes over
        soft /= soft.sum(0)
        masses, totals = soft.sum(1, keepdims=True), soft @ points
        means = (totals + sums) / (masses + counts[:, None])
        discriminant = Linear(*space.discriminant(means, totals / masses, masses / len(points)))
        scores = standardized(vote + _OWN_VOTES * standardized(discriminant.scores(points)))
    return discriminant
