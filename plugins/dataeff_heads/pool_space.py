"""The pool's principal axes, and the linear discriminant that they make cheap."""

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.data import Arrays
from dataeff_core.frozen import once_per_pool
from dataeff_heads.models import Sphere
from dataeff_heads.vectors import directions, lift_for, unit

_MOST_AXES = 384
_SHRINKAGE = 2.0
"""So many times the mean eigenvalue is added to the discriminant's covariance."""


@attrs.frozen(eq=False)
class PoolSpace:
    """Features as unit vectors around the pool's centre, which are called points."""

    arrays: Arrays

    @classmethod
    def of(cls, pool: Array) -> "PoolSpace":
        return cls(once_per_pool(_principal_axes, pool))

    @property
    def sphere(self) -> Sphere:
        lift = self.arrays["lift"][0]
        return Sphere(normalizes=not lift, centre=np.asarray(self.arrays["centre"]), lift=lift)

    def leading(self, points: Array, count: int) -> Array:
        """Return unit vectors in which the axes after the first `count` fade with their variance."""
        variances = self.arrays["variances"]
        weights = variances / (variances + variances[min(count, len(variances) - 1)] + 1e-9)
        return unit(points @ self.arrays["axes"] * weights)

    def unevenness(self) -> float:
        """Return how much the axes' variances differ: their squared coefficient of variation, by variance."""
        variances = self.arrays["variances"].astype(float)
        return float((variances**3).sum() * variances.sum() / (variances**2).sum() ** 2 - 1)

    def discriminant(self, means: Array, parts: Array, shares: Array) -> tuple[Array, Array]:
        """Return the weights and biases for classes with these `means`, and the covariance within `parts`.

        `parts` are the means of these `shares` of the pool. The covariance within them is the pool's less
        theirs, so Woodbury's identity inverts it.
        """
        axes, variances, centre = (self.arrays[name] for name in ("axes", "variances", "mean"))
        means, between = means - centre, (parts - centre) * np.sqrt(shares)
        within = max(float(1 - centre @ centre - np.square(between).sum()), 1e-2)
        ridge = _SHRINKAGE * within / min(len(axes), _MOST_AXES)
        # Beyond the axes, the variance is at most that of the last.
        rest, both = 1 / (variances[-1] + ridge), np.concatenate([means, between])
        scaled, across = np.split(rest * both + (both @ axes * (1 / (variances + ridge) - rest)) @ axes.T, 2)
        inner = np.eye(len(means), dtype=means.dtype) - between @ across.T
        weights = scaled + means @ across.T @ np.linalg.solve(inner, across)
        return weights, -(weights * (means / 2 + centre)).sum(1, keepdims=True)


def _principal_axes(pool: Array) -> dict[str, Array]:
    from sklearn.utils.extmath import randomized_svd

    lift = lift_for(pool)
    features = pool if lift else unit(pool)
    centre = features.mean(0)
    points = directions(features - centre, lift)
    mean = points.mean(0)
    points -= mean
    _, values, axes = randomized_svd(points, min(_MOST_AXES, *points.shape), n_iter=2, random_state=0)
    return {
        "centre": centre,
        "lift": np.array([lift]),
        "mean": mean,
        "axes": axes.T,
        "variances": values**2 / len(points),
    }
