"""A learner for the checks of protocols and selectors, which takes every kind of label."""

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_core.contract import as_vectors


@attrs.frozen
class NearestItem:
    """Gives an item the label of the most similar labelled one."""

    def fit(self, task: Task) -> "_Labelled":
        vectors = as_vectors(task.train.items)
        model_class = _MODELS[task.target]
        return model_class(vectors - vectors.mean(1, keepdims=True), task.train.labels)


@attrs.frozen(eq=False)
class _Labelled:
    vectors: Array
    labels: Array

    def predict(self, items: Array) -> Array:
        return np.asarray(self.labels[(as_vectors(items) @ self.vectors.T).argmax(1)])

    def features(self, items: Array) -> Array:
        return as_vectors(items)


class _LabelledNumbers(_Labelled):
    def intervals(self, items: Array, level: float) -> Array:
        widths = level * as_vectors(items).std(1)
        return np.asarray(self.predict(items)[:, None] + widths[:, None] * [-1, 1])


class _LabelledTags(_Labelled):
    def probabilities(self, items: Array) -> Array:
        doubts = as_vectors(items).std(1, keepdims=True).clip(0, 0.4)
        return np.asarray(np.abs(self.predict(items) - doubts))


# For classes, a selector gets its probabilities from the standard probe.
_MODELS = {"class": _Labelled, "number": _LabelledNumbers, "tags": _LabelledTags}
