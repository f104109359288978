"""Turns a torch module or a scikit-learn estimator into a learner."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge

from dataeff_core.base.errors import InputError
from dataeff_core.contract.items import item_shape
from dataeff_core.contract.recipe import OptimizerName, Recipe, ScheduleName, settle_rate
from dataeff_core.contract.samples import Array, Task
from dataeff_core.fitting.probe import estimator_probabilities

if TYPE_CHECKING:
    from torch import Tensor, nn

_RECIPE = attrs.fields(Recipe)


@attrs.frozen(kw_only=True)
class TorchLearner:
    """Subclass it and write `build`: the shared loop trains the module, with any regularizer.

    Its parameters are those of a `Recipe`. With a validation set, the weights of the lowest validation error
    are kept. `layers` may name submodules; "features" is the input of the last `nn.Linear`.
    """

    layers: ClassVar[tuple[str, ...]] = ("features",)
    params_for_check: ClassVar[Mapping[str, Any]] = {"epochs": 2}
    keep_best: ClassVar[bool] = True

    epochs: int = attrs.field(default=20, validator=ge(1))
    min_steps: int = attrs.field(default=300, validator=_RECIPE.min_steps.validator)
    batch_size: int = attrs.field(default=32, validator=_RECIPE.batch_size.validator)
    learning_rate: float = attrs.field(
        default=_RECIPE.learning_rate.default, validator=_RECIPE.learning_rate.validator
    )
    optimizer: OptimizerName = "adam"
    momentum: float = attrs.field(default=0.9, validator=_RECIPE.momentum.validator)
    nesterov: bool = False
    weight_decay: float = attrs.field(default=0.0, validator=_RECIPE.weight_decay.validator)
    schedule: ScheduleName = "constant"
    warmup: float = attrs.field(default=0.0, validator=_RECIPE.warmup.validator)

    def __attrs_post_init__(self) -> None:
        settle_rate(self)

    def build(self, shape: tuple[int, ...], n_classes: int) -> "nn.Module":
        """A new module from images of shape (channels, height, width) to one logit per class."""
        raise NotImplementedError(f"{type(self).__name__} needs a build(shape, n_classes) method.")

    def loss(self, logits: "Tensor", targets: "Tensor") -> "Tensor":
        """One value for a batch. Targets are labels, or class probabilities if a regularizer made them so."""
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits, targets)

    def fit(self, task: Task) -> Any:
        from dataeff_core.nn import fit_network

        settings = {name: getattr(self, name) for name in attrs.fields_dict(TorchLearner)}
        recipe = Recipe(**settings, keep_best=self.keep_best)
        shape = item_shape(task.train.items)
        return fit_network(lambda: self.build(shape, task.n_classes), task, recipe, self.layers, self.loss)


@attrs.frozen
class _EstimatorModel:
    estimator: Any
    flatten: bool
    n_classes: int

    def inputs(self, images: Array) -> Array:
        return images.reshape(len(images), -1) if self.flatten and item_shape(images) else images

    def predict(self, images: Array) -> Any:
        return self.estimator.predict(self.inputs(images))


@attrs.frozen
class _ScoringModel(_EstimatorModel):
    def probabilities(self, images: Array) -> Array:
        found = estimator_probabilities(self.estimator, self.inputs(images), self.n_classes)
        # Some give NaN for an item that is far from all others, and still predict a class.
        return np.where(np.isfinite(found).all(1, keepdims=True), found, 1 / self.n_classes)


def _is_semi_supervised(estimator: Any) -> bool:
    """Look through pipelines and wrappers, such as a grid search, to the estimator that predicts."""
    if any(base.__module__.startswith("sklearn.semi_supervised") for base in type(estimator).__mro__):
        return True
    inner = estimator.steps[-1][1] if hasattr(estimator, "steps") else getattr(estimator, "estimator", None)
    return inner is not None and _is_semi_supervised(inner)


def _folds_with_pool(search: Any, labels: Array, n_unlabelled: int) -> Any:
    """Folds of the labelled items alone. The pool joins every training side, and is never scored."""
    from sklearn.model_selection import check_cv

    pool = len(labels) + np.arange(n_unlabelled)
    folds = check_cv(search.cv, labels, classifier=True).split(labels, labels)
    return [(np.r_[train, pool], held_out) for train, held_out in folds]


def sklearn_learner(
    estimator: Any,
    *,
    flatten: bool = True,
    revision: int = 1,
    semi_supervised: bool | None = None,
    inputs: tuple[str, ...] = ("images", "vectors"),
) -> type:
    """A learner that fits a fresh clone of a classifier or a pipeline, on flat images unless told otherwise.

    Each `random_state` that is None gets the task's seed. A `semi_supervised` estimator also gets the
    unlabelled pool, with the label -1; by default those of `sklearn.semi_supervised` do, also inside a
    pipeline or a search. `inputs` are the kinds of items that it takes; a pipeline that begins with a
    vectorizer takes `("texts",)`.
    """
    if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and hasattr(estimator, "fit")):
        raise InputError(f"sklearn_learner needs an estimator instance, such as SVC(), not {estimator!r}.")
    kinds = inputs
    reads_pool = _is_semi_supervised(estimator) if semi_supervised is None else semi_supervised

    @attrs.frozen
    class Estimator:
        gives_features: ClassVar[bool] = False
        inputs: ClassVar[tuple[str, ...]] = kinds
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
                for search in [model.estimator, *model.estimator.get_params().values()]:
                    if hasattr(search, "cv") and _is_semi_supervised(search):
                        search.set_params(cv=_folds_with_pool(search, labels, len(task.unlabelled)))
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
