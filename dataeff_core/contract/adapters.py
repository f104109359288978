"""Turn a scikit-learn estimator or a torch module into a learner."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
from attrs.validators import ge, gt

from dataeff_core.base.errors import InputError
from dataeff_core.contract.recipe import Recipe
from dataeff_core.contract.samples import Array, Task

if TYPE_CHECKING:
    from torch import nn


@attrs.frozen
class _EstimatorModel:
    estimator: Any
    flatten: bool

    def inputs(self, images: Array) -> Array:
        return images.reshape(len(images), -1) if self.flatten else images

    def predict(self, images: Array) -> Any:
        return self.estimator.predict(self.inputs(images))


def sklearn_learner(estimator: Any, *, flatten: bool = True, revision: int = 1) -> type:
    """A learner that fits a fresh clone of a classifier or a pipeline, on flat images unless told otherwise.

    Each `random_state` that is None gets the task's seed.
    """
    if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and hasattr(estimator, "fit")):
        raise InputError(f"sklearn_learner needs an estimator instance, such as SVC(), not {estimator!r}.")

    @attrs.frozen
    class Estimator:
        gives_features: ClassVar[bool] = False

        def fit(self, task: Task) -> _EstimatorModel:
            from sklearn.base import clone

            model = _EstimatorModel(clone(estimator), flatten)
            unseeded = [
                k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
            ]
            model.estimator.set_params(**dict.fromkeys(unseeded, task.seed))
            model.estimator.fit(model.inputs(task.train.images), task.train.labels)
            return model

    Estimator.__doc__ = f"scikit-learn: {' '.join(repr(estimator).split())}"
    Estimator.revision = revision  # type: ignore[attr-defined]
    return Estimator


@attrs.frozen(kw_only=True)
class TorchLearner:
    """Subclass it and write `build`: the shared loop trains the module with Adam and any regularizer.

    With a validation set, the weights of the lowest validation error are kept. `layers` may name submodules;
    "features" is the input of the last `nn.Linear`.
    """

    layers: ClassVar[tuple[str, ...]] = ("features",)
    params_for_check: ClassVar[Mapping[str, Any]] = {"epochs": 2}

    epochs: int = attrs.field(default=20, validator=ge(1))
    min_steps: int = attrs.field(default=300, validator=ge(0))
    batch_size: int = attrs.field(default=32, validator=ge(1))
    learning_rate: float = attrs.field(default=0.001, validator=gt(0))

    def build(self, shape: tuple[int, ...], n_classes: int) -> "nn.Module":
        """A new module from images of shape (channels, height, width) to one logit per class."""
        raise NotImplementedError(f"{type(self).__name__} needs a build(shape, n_classes) method.")

    def fit(self, task: Task) -> Any:
        from dataeff_core.nn import fit_network

        recipe = Recipe(
            epochs=self.epochs,
            min_steps=self.min_steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            keep_best=True,
        )
        shape = task.train.images.shape[1:]
        return fit_network(lambda: self.build(shape, task.n_classes), task, recipe, self.layers)
