"""Turns a scikit-learn estimator into a learner."""

from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.contract.samples import Array, Task


def estimator_probabilities(estimator: Any, inputs: Array, n_classes: int) -> Array:
    """An estimator has columns only for the classes that it saw."""
    found = estimator.predict_proba(inputs)
    probabilities = np.zeros((len(inputs), n_classes), found.dtype)
    probabilities[:, np.asarray(estimator.classes_, int)] = found
    return probabilities


@attrs.frozen
class _EstimatorModel:
    estimator: Any
    flatten: bool
    n_classes: int

    def inputs(self, images: Array) -> Array:
        return images.reshape(len(images), -1) if self.flatten else images

    def predict(self, images: Array) -> Any:
        return self.estimator.predict(self.inputs(images))


@attrs.frozen
class _ScoringModel(_EstimatorModel):
    def probabilities(self, images: Array) -> Array:
        found = estimator_probabilities(self.estimator, self.inputs(images), self.n_classes)
        # Some give NaN for an item that is far from all others, and still predict a class.
        return np.where(np.isfinite(found).all(1, keepdims=True), found, 1 / self.n_classes)


def _is_semi_supervised(estimator: Any) -> bool:
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return any(base.__module__.startswith("sklearn.semi_supervised") for base in type(last).__mro__)


def sklearn_learner(
    estimator: Any, *, flatten: bool = True, revision: int = 1, semi_supervised: bool | None = None
) -> type:
    """A learner that fits a fresh clone of a classifier or a pipeline, on flat images unless told otherwise.

    Each `random_state` that is None gets the task's seed. A `semi_supervised` estimator also gets the
    unlabelled pool, with the label -1; by default those of `sklearn.semi_supervised` do.
    """
    if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and hasattr(estimator, "fit")):
        raise InputError(f"sklearn_learner needs an estimator instance, such as SVC(), not {estimator!r}.")
    reads_pool = _is_semi_supervised(estimator) if semi_supervised is None else semi_supervised

    @attrs.frozen
    class Estimator:
        gives_features: ClassVar[bool] = False
        inputs: ClassVar[tuple[str, ...]] = ("images", "vectors")
        uses_unlabelled: ClassVar[bool] = reads_pool

        def fit(self, task: Task) -> _EstimatorModel:
            from sklearn.base import clone

            model = _EstimatorModel(clone(estimator), flatten, task.n_classes)
            unseeded = [
                k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
            ]
            model.estimator.set_params(**dict.fromkeys(unseeded, task.seed))
            images, labels = task.train.images, task.train.labels
            if reads_pool and task.unlabelled is not None:
                images = np.concatenate([images, task.unlabelled])
                labels = np.r_[labels, np.full(len(task.unlabelled), -1)]
            model.estimator.fit(model.inputs(images), labels)
            has_probabilities = hasattr(model.estimator, "predict_proba") and hasattr(
                model.estimator, "classes_"
            )
            return _ScoringModel(model.estimator, flatten, task.n_classes) if has_probabilities else model

    Estimator.__doc__ = f"scikit-learn: {' '.join(repr(estimator).split())}"
    Estimator.revision = revision  # type: ignore[attr-defined]
    return Estimator
