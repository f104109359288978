"""The model that `tag-kernel` fits. Saved models rely on what it computes."""

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_heads.models import Sphere, exponential_kernel, row_batches


@attrs.frozen(eq=False, kw_only=True)
class TagModel:
    """Log odds that are linear in an item's point, and in its kernel with some labelled points.

    A point is an item's features less the `centre`, with the `lift` of `Sphere`, at unit length.
    """

    centre: Array
    lift: float = attrs.field(converter=float)
    labelled: Array
    """The points of names and of labelled items."""
    sharpness: float = attrs.field(converter=float)
    dual_weights: Array
    """(labelled points, tags)."""
    weights: Array
    """(dimensions, tags)."""
    biases: Array
    threshold: float = attrs.field(default=0.5, converter=float)
    """The probability from which a tag is given."""

    def points(self, features: Array) -> Array:
        return Sphere(centre=self.centre, lift=self.lift).points(features)

    def logits(self, features: Array) -> Array:
        labelled = self.labelled.astype(float)
        logits = np.empty((len(features), len(self.biases)))
        for rows in row_batches(len(features), max(labelled.shape)):
            points = self.points(features[rows]).astype(float)
            kernel = exponential_kernel(points, labelled, self.sharpness)
            logits[rows] = points @ self.weights + kernel @ self.dual_weights + self.biases
        return logits

    def probabilities(self, features: Array) -> Array:
        from scipy.special import expit

        return np.asarray(expit(self.logits(features)))

    def predict(self, features: Array) -> Array:
        return self.probabilities(features) >= self.threshold

    def state(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in attrs.asdict(self, recurse=False).items()}
