"""The head `tag-kernel`."""

from collections.abc import Mapping
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.models import Sphere, exponential_kernel, row_batches
from dataeff_heads.vectors import lift_for

_MOST_LABELS = 3000
_GIVEN_FROM = 0.35
_USUAL_CURVE = np.array([8.0, 0.3, 0.5, -2.5])


@attrs.frozen(eq=False, kw_only=True)
class TagModel:
    """Log odds that are linear in an item's point, and in its kernel with the labelled items' points."""

    centre: Array
    lift: float = attrs.field(converter=float)
    labelled: Array
    dual_weights: Array
    weights: Array
    biases: Array

    def probabilities(self, features: Array) -> Array:
        from scipy.special import expit

        logits = np.empty((len(features), len(self.biases)))
        for rows in row_batches(len(features), max(self.labelled.shape)):
            points = Sphere(centre=self.centre, lift=self.lift).points(features[rows])
            kernel = exponential_kernel(points, self.labelled, 1.0)
            logits[rows] = points @ self.weights + kernel @ self.dual_weights
        return np.asarray(expit(logits + self.biases))

    def predict(self, features: Array) -> Array:
        return self.probabilities(features) >= _GIVEN_FROM

    def state(self) -> dict[str, Array]:
        return {name: np.asarray(value) for name, value in attrs.asdict(self, recurse=False).items()}


@attrs.frozen
class TagKernel:
    """Kernel ridge regression for all tags at once, which also learns from the tags' names."""

    title: ClassVar[str] = "Kernel for tags"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    targets: ClassVar[tuple[str, ...]] = ("tags",)
    gives_features: ClassVar[bool] = False
    uses_unlabelled: ClassVar[bool] = True
    uses_class_features: ClassVar[bool] = True
    needs_labels: ClassVar[bool] = True

    def fit(self, task: Task) -> TagModel:
        from scipy.optimize import minimize
        from scipy.special import expit

        features, tags = task.train.items[:_MOST_LABELS], task.train.labels[:_MOST_LABELS]
        seen = features if task.unlabelled is None else np.concatenate([features, task.unlabelled])
        sphere = Sphere(centre=seen.mean(0), lift=lift_for(seen))
        points = sphere.points(features).astype(float)
        names = np.zeros((points.shape[1], task.n_classes))
        if task.class_features is not None:
            names[: features.shape[1]] = (task.class_features - task.class_features.mean(0)).T
            names /= (sphere.points(seen) @ names).std(0) + 1e-6

        shares = (tags.sum(0) + 0.5) / (len(tags) + 1)
        inverse = np.linalg.inv(exponential_kernel(points, points, 1.0) + 0.1 * np.eye(len(points)))
        dual_weights = inverse @ (tags - shares)
        left_out = tags - shares - dual_weights / np.diag(inverse)[:, None]
        inputs = np.stack(np.broadcast_arrays(left_out, np.log(shares), points @ names, 1.0), axis=-1)

        def loss(curve: Array) -> tuple[float, Array]:
            logits, change = inputs @ curve, curve - _USUAL_CURVE
            value = np.sum(np.logaddexp(0, logits) - tags * logits) + change @ change / 2
            return value, np.tensordot(expit(logits) - tags, inputs, 2) + change

        curve = minimize(loss, _USUAL_CURVE, jac=True).x
        return TagModel(
            centre=sphere.centre,
            lift=sphere.lift,
            labelled=points,
            dual_weights=curve[0] * dual_weights,
            weights=curve[2] * names,
            biases=curve[1] * np.log(shares) + curve[3],
        )

    @staticmethod
    def restore(state: Mapping[str, Array]) -> TagModel:
        return TagModel(**state)
