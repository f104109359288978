"""The covariance of the Gaussian process, and how its settings are tuned.

It is the sum of a constant, a linear kernel and a Matérn 5/2 kernel, with a relevance for each source of
features. The settings are the mode of their posterior under log-normal priors.
"""

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_numbers.batches import sample_rows
from dataeff_numbers.space import Space
from dataeff_tables.states import PlainData

MOST_TO_TUNE_ON = 400
CONSTANT = 10.0
"""The variance of the mean. It is large, so that the labels alone decide the mean."""
_LENGTH = 2.0
_LOG_MEDIANS = np.array([0.0, -1.2, -1.5])
"""The priors of the Matérn, linear and noise variances are centred here."""
_LOG_WIDTHS = np.array([1.0, 1.0, 0.8])
_FURTHEST, _LEAST_NOISE = 6.0, -12.0
"""Bounds on the settings, in widths of their priors."""
_JITTER = 1e-9
"""This share of the largest variance is added to a matrix's diagonal, so that rounding leaves it regular."""


@attrs.frozen(eq=False, kw_only=True)
class Kernel(PlainData):
    """The prior covariance of standardized labels."""

    space: Space
    relevances: Array
    """One for each feature. A larger one means a shorter length scale, and a steeper slope."""
    matern: float
    linear: float
    noise: float

    @classmethod
    def of(cls, space: Space, settings: Array) -> "Kernel":
        """Return the kernel at these distances from the priors' medians, in the priors' widths.

        The settings are the three variances, the relevance that all sources share, and each source's own.
        """
        matern, linear, noise = np.exp(_LOG_MEDIANS + _LOG_WIDTHS * settings[:3])
        relevances = np.exp(settings[3] + settings[4:])[space.groups]
        return cls(space=space, relevances=relevances, matern=matern, linear=linear, noise=noise)

    @classmethod
    def usual(cls, space: Space) -> "Kernel":
        """Return the kernel at the priors' medians."""
        return cls.of(space, _usual_settings(space))

    def points(self, vectors: Array) -> Array:
        """Return the inputs of the linear and of the Matérn kernel, (2, N, features)."""
        return self.weighted(*self.space.views(vectors))

    def weighted(self, linear: Array, bent: Array) -> Array:
        return np.stack([linear * self.relevances**0.25, bent * np.sqrt(self.relevances) / _LENGTH])

    def covariances(self, first: Array, second: Array) -> Array:
        """Return the covariance of each pair of points, without the noise."""
        closeness, _ = _matern(first[1], second[1])
        return np.asarray(CONSTANT + self.linear * (first[0] @ second[0].T) + self.matern * closeness)

    def variances(self, points: Array) -> Array:
        """Return each point's variance, with the noise."""
        return np.asarray(
            CONSTANT + self.linear * np.square(points[0]).sum(axis=1) + self.matern + self.noise
        )


def _usual_settings(space: Space) -> Array:
    n_sources = space.groups.max() + 1
    return np.zeros(4 + n_sources)


def _matern(first: Array, second: Array) -> tuple[Array, Array]:
    """Return the Matérn 5/2 kernel, and its derivative by the squared distance."""
    squares = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1) - 2 * first @ second.T
    distances = np.sqrt(5 * squares.clip(min=0))
    decay = np.exp(-distances)
    first_terms = (1 + distances) * decay
    return first_terms + distances**2 / 3 * decay, -5 / 6 * first_terms


class Evidence:
    """How well a kernel's settings explain the values of some vectors."""

    def __init__(self, space: Space, vectors: Array) -> None:
        self.space = space
        self.views = space.views(vectors)

    def best_settings(self, values: Array, start: Array | None = None) -> Array:
        """Return the mode of the settings' posterior."""
        from scipy.optimize import minimize

        if start is None:
            start = _usual_settings(self.space)
        bounds = np.tile([-_FURTHEST, _FURTHEST], (len(start), 1))
        bounds[2, 0] = _LEAST_NOISE
        found = minimize(
            self.loss_and_slopes,
            start,
            args=(values,),
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"ftol": 1e-5, "maxiter": 50},
        )
        return np.asarray(found.x)

    def precision(self, settings: Array) -> Array:
        """Return the inverse of the values' covariance."""
        kernel = Kernel.of(self.space, settings)
        points = kernel.weighted(*self.views)
        return _inverse(kernel.covariances(points, points), kernel.noise)[0]

    def loss_and_slopes(self, settings: Array, values: Array) -> tuple[float, Array]:
        """Return minus twice the log posterior, up to a constant, and its gradient."""
        kernel = Kernel.of(self.space, settings)
        linear, bent = kernel.weighted(*self.views)
        products = linear @ linear.T
        closeness, by_square = _matern(bent, bent)
        covariances = CONSTANT + kernel.linear * products + kernel.matern * closeness
        precision, log_determinant = _inverse(covariances, kernel.noise)
        dual = precision @ values
        loss = log_determinant + values @ dual + settings @ settings

        by_covariance = precision - np.outer(dual, dual)
        of_variances = [
            kernel.matern * np.vdot(by_covariance, closeness),
            kernel.linear * np.vdot(by_covariance, products),
            kernel.noise * np.trace(by_covariance),
        ]
        pulls = kernel.matern * by_covariance * by_square
        of_features = 2 * (pulls.sum(axis=1) @ bent**2 - np.sum(bent * (pulls @ bent), axis=0))
        of_features += kernel.linear / 2 * np.sum(linear * (by_covariance @ linear), axis=0)
        of_sources = np.bincount(self.space.groups, of_features)
        return loss, np.r_[_LOG_WIDTHS * of_variances, of_sources.sum(), of_sources] + 2 * settings


def tuned_kernel(space: Space, vectors: Array, values: Array) -> Kernel:
    """Return the kernel that best explains these values, or a sample of them."""
    rows = sample_rows(len(values), MOST_TO_TUNE_ON)
    return Kernel.of(space, Evidence(space, vectors[rows]).best_settings(values[rows]))


def lower_factor(covariances: Array, noise: float = 0.0) -> Array:
    """Return the Cholesky factor of the covariances with this noise."""
    diagonal = noise + _JITTER * covariances.diagonal().max()
    return np.asarray(np.linalg.cholesky(covariances + diagonal * np.eye(len(covariances))))


def _inverse(covariances: Array, noise: float) -> tuple[Array, float]:
    """Return the inverse of the covariances with this noise, and their log determinant."""
    from scipy.linalg.lapack import dpotri

    factor = lower_factor(covariances, noise)
    lower, _ = dpotri(factor, lower=True)
    return lower + np.tril(lower, -1).T, 2 * float(np.log(factor.diagonal()).sum())
