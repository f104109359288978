"""Ridge regression, whose leave-one-out errors have a closed form."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_numbers.batches import batches, in_batches
from dataeff_numbers.head import NumberHead
from dataeff_tables.number_labels import Examples, after_tuning, around, error_bound
from dataeff_tables.states import PlainData

PENALTIES = np.geomspace(1e3, 1e-4, 29)
"""In units of the features' total variance."""


@attrs.frozen(eq=False, kw_only=True)
class RidgeModel(PlainData):
    """A linear function of the features, with intervals of one width."""

    origin: Array
    weights: Array
    bias: float
    errors: Array
    """The sizes of the labels' leave-one-out errors."""

    def predict(self, vectors: Array) -> Array:
        return self.bias + in_batches(lambda batch: (batch - self.origin) @ self.weights, vectors)

    def intervals(self, vectors: Array, level: float) -> Array:
        return around(self.predict(vectors), error_bound(self.errors, level))


@attrs.frozen
class Ridge(NumberHead):
    """A linear fit whose slopes are shrunk towards zero, by the amount that best predicts left-out labels."""

    title: ClassVar[str] = "Ridge regression"
    paper: ClassVar[str] = "Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning"

    restore = RidgeModel.restore

    def fit(self, task: Task) -> RidgeModel:
        examples = Examples.of(task.train)
        origin = examples.vectors.mean(axis=0, dtype=float)
        weights, errors = _tuned_fit(examples.vectors, origin, examples.values)
        return RidgeModel(
            origin=origin,
            weights=examples.scale * weights,
            bias=examples.centre,
            errors=examples.in_labels_unit(errors),
        )


def _tuned_fit(vectors: Array, origin: Array, values: Array) -> tuple[Array, Array]:
    """Return the weights under the best penalty, and the sizes of their leave-one-out errors."""
    count, width = vectors.shape
    if count == 1:
        return np.zeros(width), np.zeros(1)
    # The triangle has the centred vectors' principal axes and singular values, and is never taller than wide.
    triangle, moments = np.empty((0, width)), np.zeros(width)
    for rows in batches(count):
        centred = vectors[rows] - origin
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, centred]), mode="r"))
        moments += values[rows] @ centred
    _, singular_values, axes = np.linalg.svd(triangle, full_matrices=False)
    squares = singular_values**2
    shrinkage = 1 / (squares[:, None] + PENALTIES * (squares.sum() / count or 1))
    slopes = shrinkage * (axes @ moments)[:, None]

    errors = np.empty((count, len(PENALTIES)))
    for rows in batches(count):
        places = (vectors[rows] - origin) @ axes.T
        leverages = 1 / count + places**2 @ shrinkage
        errors[rows] = (values[rows, None] - places @ slopes) / (1 - leverages)
    losses = np.square(errors).sum(axis=0)
    best = np.isclose(losses, losses.min(), rtol=1e-7, atol=0).argmax()  # of equal ones, the largest penalty
    return slopes[:, best] @ axes, after_tuning(errors[:, best])
