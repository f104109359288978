"""Ridge regression (Hoerl and Kennard, 1970), whose left-out errors have a closed form."""

from collections.abc import Mapping
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_tables.number_labels import Examples, around, error_bound

PENALTIES = np.geomspace(1e-4, 1e3, 29)
"""In units of the features' total variance."""
_ROWS_PER_BATCH = 4096


@attrs.frozen(eq=False, kw_only=True)
class RidgeModel:
    """A linear function of the features."""

    origin: Array
    weights: Array
    bias: float = attrs.field(converter=float)
    errors: Array
    """The size of each label's left-out error."""

    def predict(self, vectors: Array) -> Array:
        return np.asarray((vectors - self.origin) @ self.weights + self.bias)

    def intervals(self, vectors: Array, level: float) -> Array:
        return around(self.predict(vectors), error_bound(self.errors, level))

    def state(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in attrs.asdict(self, recurse=False).items()}


@attrs.frozen
class Ridge:
    """A straight-line fit with shrunken slopes: ridge regression, with its penalty chosen by leave-one-out."""

    title = "Ridge regression"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    targets: ClassVar[tuple[str, ...]] = ("number",)
    gives_features: ClassVar[bool] = False

    def fit(self, task: Task) -> RidgeModel:
        examples = Examples.of(task.train)
        origin = examples.vectors.mean(axis=0, dtype=float)
        weights, errors = _tuned_fit(examples.vectors - origin, examples.values)
        return RidgeModel(
            origin=origin,
            weights=examples.scale * weights,
            bias=examples.centre,
            errors=examples.scale * errors,
        )

    @staticmethod
    def restore(state: Mapping[str, Array]) -> RidgeModel:
        return RidgeModel(**state)


def _tuned_fit(centred: Array, values: Array) -> tuple[Array, Array]:
    """Return the weights under the best penalty, and the sizes of their left-out errors."""
    count, width = centred.shape
    if count == 1:
        return np.zeros(width), np.zeros(1)
    axes, squares, _ = np.linalg.svd(centred.T, full_matrices=False)
    squares = squares**2
    penalties = PENALTIES * (squares.sum() / count or 1)
    shrinkage = 1 / (squares[:, None] + penalties)
    places = centred @ axes
    slopes = shrinkage * (values @ places)[:, None]
    leverages = 1 / count + places**2 @ shrinkage
    errors = (values[:, None] - places @ slopes) / (1 - leverages)
    best = np.square(errors).sum(axis=0).argmin()
    return axes @ slopes[:, best], np.abs(errors[:, best])
