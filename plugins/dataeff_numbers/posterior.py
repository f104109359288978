"""A Gaussian process that has seen the labels.

Up to 1,000 labels it is exact. Beyond, all labels inform it through 1,000 landmarks, so that its time grows
linearly. That is the approximation known as FITC.
"""

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_numbers.batches import batches, in_batches, sample_rows
from dataeff_numbers.kernel import Kernel, lower_factor
from dataeff_tables.number_labels import after_tuning
from dataeff_tables.states import PlainData

MOST_LANDMARKS = 1000


@attrs.frozen(eq=False, kw_only=True)
class Posterior(PlainData):
    """The mean and the spread of a new label."""

    kernel: Kernel
    landmarks: Array
    """Labelled vectors."""
    weights: Array
    """Turns an item's covariances with the landmarks into its mean."""
    explainer: Array
    """Turns those covariances into a vector, whose squared length is the variance that the labels explain."""

    def means(self, vectors: Array) -> Array:
        landmarks = self.kernel.points(self.landmarks)

        def of_batch(batch: Array) -> Array:
            return np.asarray(self.kernel.covariances(self.kernel.points(batch), landmarks) @ self.weights)

        return in_batches(of_batch, vectors)

    def spreads(self, vectors: Array) -> Array:
        """Return the standard deviation of each vector's label."""

        def of_batch(batch: Array) -> Array:
            points = self.kernel.points(batch)
            variances = self.kernel.variances(points) - np.square(self._explained(points)).sum(axis=1)
            return np.asarray(np.sqrt(variances.clip(min=self.kernel.noise)))

        return in_batches(of_batch, vectors)

    def covariances(self, vectors: Array) -> Array:
        """Return the covariance of each pair of these vectors, without the noise."""
        points = self.kernel.points(vectors)
        explained = self._explained(points)
        return np.asarray(self.kernel.covariances(points, points) - explained @ explained.T)

    def _explained(self, points: Array) -> Array:
        return np.asarray(
            self.kernel.covariances(points, self.kernel.points(self.landmarks)) @ self.explainer
        )


@attrs.frozen(eq=False, kw_only=True)
class LeftOut:
    """What the process would say of each label if it had all the others, under the same kernel."""

    means: Array
    spreads: Array

    def errors(self, values: Array) -> Array:
        """Return the sizes of the errors, in spreads."""
        return after_tuning((values - self.means) / self.spreads)


def conditioned(kernel: Kernel, vectors: Array, values: Array) -> tuple[Posterior, LeftOut]:
    """Return the process given these values. It is a Bayesian linear regression on whitened covariances."""
    from scipy.linalg import solve_triangular

    landmarks = vectors[sample_rows(len(vectors), MOST_LANDMARKS)]
    landmark_points = kernel.points(landmarks)
    factor = lower_factor(kernel.covariances(landmark_points, landmark_points))

    def features_and_noise(rows: slice) -> tuple[Array, Array]:
        points = kernel.points(vectors[rows])
        features = solve_triangular(factor, kernel.covariances(landmark_points, points), lower=True).T
        # What the landmarks cannot express counts as noise.
        noise = kernel.variances(points) - np.square(features).sum(axis=1)
        return features, noise.clip(min=kernel.noise)

    information, moments = np.zeros(factor.shape), np.zeros(len(factor))
    for rows in batches(len(vectors)):
        features, noise = features_and_noise(rows)
        scaled = features / np.sqrt(noise)[:, None]
        information += scaled.T @ scaled
        moments += (values[rows] / noise) @ features
    amounts, axes = np.linalg.eigh(information)
    amounts = amounts.clip(min=0)
    slopes = axes @ (moments @ axes / (1 + amounts))

    means, spreads = np.empty(len(values)), np.empty(len(values))
    for rows in batches(len(vectors)):
        features, noise = features_and_noise(rows)
        leverages = np.square(features @ axes) @ (1 / (1 + amounts)) / noise
        means[rows] = values[rows] - (values[rows] - features @ slopes) / (1 - leverages)
        spreads[rows] = np.sqrt(noise / (1 - leverages))

    posterior = Posterior(
        kernel=kernel,
        landmarks=landmarks,
        weights=solve_triangular(factor.T, slopes),
        explainer=solve_triangular(factor.T, axes * np.sqrt(amounts / (1 + amounts))),
    )
    return posterior, LeftOut(means=means, spreads=spreads)
