"""Fitted heads as plain arrays, which is how a saved model holds them.

Files rely on what these classes compute. A head that needs something else gets a new class.
"""

from collections.abc import Iterator, Mapping

import attrs
import numpy as np

from dataeff_core import Array, Likeliest
from dataeff_heads.vectors import directions, softmax, unit

_VALUES_PER_BATCH = 2**23


@attrs.frozen(eq=False, kw_only=True)
class LinearModel(Likeliest):
    """Logits that are linear in the features."""

    weights: Array
    """(features, classes)."""
    biases: Array
    """One for each class. That of an impossible class is −∞."""

    def probabilities(self, features: Array) -> Array:
        return softmax(features @ self.weights + self.biases)

    def state(self) -> dict[str, Array]:
        return attrs.asdict(self, recurse=False)


@attrs.frozen(eq=False, kw_only=True)
class Sphere:
    """A map from features to unit vectors, which are called points."""

    normalizes: bool = attrs.field(default=False, converter=bool)
    """Whether the features are first scaled to unit length."""
    centre: Array = attrs.field(factory=lambda: np.zeros(1, np.float32))
    lift: float = attrs.field(default=0.0, converter=float)
    """Unless it is 0, the value of one further dimension."""

    def points(self, features: Array) -> Array:
        if self.normalizes:
            features = unit(features)
        return directions(features - self.centre, self.lift)


@attrs.frozen(eq=False, kw_only=True)
class KernelModel(Likeliest):
    """Logits that are linear in an item's point, and in its kernel with the points of the labelled items."""

    sphere: Sphere
    weights: Array
    """(dimensions, classes)."""
    biases: Array
    """One for each class. That of an impossible class is −∞."""
    labelled: Array
    """The points of the labelled items."""
    sharpness: float = attrs.field(converter=float)
    dual_weights: Array
    """(labelled items, classes)."""
    feature_weights: Array | None = None
    """(features, classes), for a further term that is linear in the features themselves."""

    @classmethod
    def linear(cls, sphere: Sphere, weights: Array) -> "KernelModel":
        """Return the model that has neither a kernel nor biases."""
        width, n_classes = weights.shape
        return cls(
            sphere=sphere,
            weights=weights,
            biases=np.zeros(n_classes),
            labelled=np.zeros((0, width), np.float32),
            sharpness=1.0,
            dual_weights=np.zeros((0, n_classes), np.float32),
        )

    def probabilities(self, features: Array) -> Array:
        logits = np.empty((len(features), len(self.biases)))
        for rows in row_batches(len(features), max(self.labelled.shape)):
            points = self.sphere.points(features[rows])
            kernel = exponential_kernel(points, self.labelled, self.sharpness)
            logits[rows] = points @ self.weights + kernel @ self.dual_weights
        if self.feature_weights is not None:
            logits += features @ self.feature_weights
        return softmax(logits + self.biases)

    def state(self) -> dict[str, Array]:
        values = attrs.asdict(self, recurse=False)
        values |= attrs.asdict(values.pop("sphere"), recurse=False)
        return {name: np.asarray(value) for name, value in values.items() if value is not None}


def restore(state: Mapping[str, Array]) -> LinearModel | KernelModel:
    """Return the model of which this is the `state()`."""
    if "labelled" not in state:
        return LinearModel(weights=state["weights"], biases=state["biases"])
    return KernelModel(
        sphere=Sphere(normalizes=state["normalizes"], centre=state["centre"], lift=state["lift"]),
        weights=state["weights"],
        biases=state["biases"],
        labelled=state["labelled"],
        sharpness=state["sharpness"],
        dual_weights=state["dual_weights"],
        feature_weights=state.get("feature_weights"),
    )


def exponential_kernel(first: Array, second: Array, sharpness: float) -> Array:
    """Return exp(sharpness · (a·b − 1)) for each pair of unit vectors."""
    return np.asarray(np.exp(sharpness * (first @ second.T - 1)))


def row_batches(count: int, width: int) -> Iterator[slice]:
    """Yield batches of `count` rows, few enough that `width` values for each fit in memory."""
    size = max(1, _VALUES_PER_BATCH // width)
    for start in range(0, count, size):
        yield slice(start, start + size)


def seen_class_biases(labels: Array, n_classes: int) -> Array:
    """Return 0 for each class that has a label, and −∞ for the others."""
    return np.where(np.bincount(labels, minlength=n_classes), 0, -np.inf)
