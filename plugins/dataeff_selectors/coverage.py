"""Greedy maximum coverage, which `probcover`, `herding` and `unsure-herding` share."""

from collections.abc import Callable

import numpy as np

from dataeff_core import Array, Query

SAMPLE = 4000
"""Of a larger pool, this many random items are covered, by as many candidates. It bounds time and memory."""
_FEW_DIMENSIONS, _BATCH = 32, 32


def directions(features: Array) -> Array:
    """Centre the features and scale them to unit length, so that one length scale serves all encoders."""
    points = np.subtract(features, features.mean(0, dtype=float), dtype=np.float32)
    if points.shape[1] <= _FEW_DIMENSIONS:  # a constant further dimension keeps their distances
        points = np.pad(points, ((0, 0), (0, 1)), constant_values=np.sqrt(points.var(0).sum()))
    points /= np.maximum(np.sqrt(np.einsum("nd,nd->n", points, points)), 1e-12)[:, None]
    return np.asarray(points)


def cover(
    query: Query, points: Array, kernel: Callable[[Array], Array], weights: Array | None = None
) -> Array:
    """Return the rows that, one by one, most raise the pool's sum of its best kernel value to a label.

    `kernel` turns products of points into similarities of 0 or more, and `weights` weigh the sum's items.
    """
    random, known = np.random.RandomState(query.seed), query.labelled
    weights = np.ones(len(points), np.float32) if weights is None else weights.astype(np.float32)
    while missing := len(query.labelled) + query.count - len(known):
        order = random.permutation(len(points))
        targets, candidates = order[:SAMPLE], order[~np.isin(order, known)][:SAMPLE]
        sample, covered = points[targets].T, np.zeros(len(targets), np.float32)
        for start in range(0, len(known), SAMPLE):
            covered = np.maximum(covered, kernel(points[known[start : start + SAMPLE]] @ sample).max(0))
        similarities = kernel(points[candidates] @ sample)
        picks = _greedy(similarities, covered, weights[targets], min(missing, SAMPLE // 4))
        known = np.concatenate([known, candidates[picks]])
    return known[len(query.labelled) :]


def _greedy(similarities: Array, covered: Array, weights: Array, count: int) -> list[int]:
    """A gain can only fall, so only the rows whose last gain could still win are computed again."""
    gains, picks = np.full(len(similarities), np.inf, np.float32), list[int]()
    batch = min(_BATCH, len(gains))
    while len(picks) < count:
        stale = gains.copy()
        while stale[best := int(gains.argmax())] > -np.inf:
            rows = np.append(np.argpartition(stale, -batch)[-batch:], best)
            rows = rows[stale[rows] > -np.inf]
            gains[rows], stale[rows] = np.maximum(similarities[rows] - covered, 0) @ weights, -np.inf
        picks.append(best)
        gains[best], covered = -np.inf, np.maximum(covered, similarities[best])
    return picks
