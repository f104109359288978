"""Turns a scikit-learn estimator into a learner."""

from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.contract.items import item_shape
from dataeff_core.contract.samples import Array, Task
from dataeff_core.fitting.probe import estimator_probabilities


def _inputs(items: Array, flatten: bool) -> Array:
    return items.reshape(len(items), -1) if flatten and item_shape(items) else items


def _seeded_clone(estimator: Any, seed: int) -> Any:
    from sklearn.base import clone

    params = estimator.get_params()
    unseeded = [name for name, value in params.items() if name.endswith("random_state") and value is None]
    copy = clone(estimator)
    copy.set_params(**dict.fromkeys(unseeded, seed))
    return copy


def _gives_probabilities(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba") and hasattr(estimator, "classes_")


@attrs.frozen
class _EstimatorModel:
    estimator: Any
    flatten: bool
    n_classes: int

    def predict(self, items: Array) -> Any:
        return self.estimator.predict(_inputs(items, self.flatten))


@attrs.frozen
class _ScoringModel(_EstimatorModel):
    def probabilities(self, items: Array) -> Array:
        found = estimator_probabilities(self.estimator, _inputs(items, self.flatten), self.n_classes)
        # Some give NaN for an item that is far from all others, and still predict a class.
        return np.where(np.isfinite(found).all(1, keepdims=True), found, 1 / self.n_classes)


@attrs.frozen
class _MultiOutputModel(_EstimatorModel):
    def probabilities(self, items: Array) -> Array:
        found = self.estimator.predict_proba(_inputs(items, self.flatten))
        if not isinstance(found, list):
            return np.asarray(found)
        # Each tag has a column for each value that its labels had.
        return np.column_stack(
            [of_tag @ values for of_tag, values in zip(found, self.estimator.classes_, strict=True)]
        )


@attrs.frozen
class _TagModel:
    """A model of two classes for each tag."""

    by_tag: list[Any]

    def predict(self, items: Array) -> Array:
        return np.column_stack([model.predict(items) for model in self.by_tag])


@attrs.frozen
class _ScoringTagModel(_TagModel):
    def probabilities(self, items: Array) -> Array:
        return np.column_stack([model.probabilities(items)[:, 1] for model in self.by_tag])


def _fit_one(estimator: Any, task: Task, *, flatten: bool, reads_pool: bool) -> _EstimatorModel:
    """Fit a clone to classes or to numbers."""
    fitted = _seeded_clone(estimator, task.seed)
    items, labels = task.train.items, task.train.labels
    if reads_pool and task.unlabelled is not None:
        for search in [fitted, *fitted.get_params().values()]:
            if hasattr(search, "cv") and _is_semi_supervised(search):
                search.set_params(cv=_folds_with_pool(search, labels, len(task.unlabelled)))
        items = np.concatenate([items, task.unlabelled])
        labels = np.r_[labels, np.full(len(task.unlabelled), -1)]
    fitted.fit(_inputs(items, flatten), labels)
    model_class = _ScoringModel if _gives_probabilities(fitted) else _EstimatorModel
    return model_class(fitted, flatten, task.n_classes)


def _fit_tags(estimator: Any, task: Task, *, flatten: bool, reads_pool: bool) -> Any:
    """Fit a clone for each tag, unless the estimator is one of `sklearn.multioutput`, which takes all."""
    if not _wraps(estimator, "sklearn.multioutput"):
        return _fit_each_tag(estimator, task, flatten=flatten, reads_pool=reads_pool)
    fitted = _seeded_clone(estimator, task.seed)
    fitted.fit(_inputs(task.train.items, flatten), task.train.labels.astype(int))
    model_class = _MultiOutputModel if _gives_probabilities(fitted) else _EstimatorModel
    return model_class(fitted, flatten, task.n_classes)


def _fit_each_tag(estimator: Any, task: Task, *, flatten: bool, reads_pool: bool) -> _TagModel:
    from sklearn.dummy import DummyClassifier

    by_tag = []
    for has_tag in task.train.labels.T:
        of_tag = attrs.evolve(task, train=attrs.evolve(task.train, labels=has_tag), n_classes=2)
        if has_tag.any() and not has_tag.all():
            by_tag.append(_fit_one(estimator, of_tag, flatten=flatten, reads_pool=reads_pool))
        else:  # most classifiers refuse a single class
            by_tag.append(_fit_one(DummyClassifier(), of_tag, flatten=flatten, reads_pool=False))
    return _ScoringTagModel(by_tag) if hasattr(estimator, "predict_proba") else _TagModel(by_tag)


_FIT_BY_TARGET = {"class": _fit_one, "number": _fit_one, "tags": _fit_tags}


def _is_semi_supervised(estimator: Any) -> bool:
    return _wraps(estimator, "sklearn.semi_supervised")


def _wraps(estimator: Any, module: str) -> bool:
    """Return whether an estimator is from this module, looking through pipelines and searches."""
    if any(base.__module__.startswith(module) for base in type(estimator).__mro__):
        return True
    inner = estimator.steps[-1][1] if hasattr(estimator, "steps") else getattr(estimator, "estimator", None)
    return inner is not None and _wraps(inner, module)


def _folds_with_pool(search: Any, labels: Array, n_unlabelled: int) -> Any:
    """Return folds of the labelled items alone. The pool joins every training side, and is never scored."""
    from sklearn.model_selection import check_cv

    pool = len(labels) + np.arange(n_unlabelled)
    folds = check_cv(search.cv, labels, classifier=True).split(labels, labels)
    return [(np.r_[train, pool], held_out) for train, held_out in folds]


def _is_regressor(estimator: Any) -> bool:
    from sklearn.base import is_regressor

    return hasattr(estimator, "__sklearn_tags__") and bool(is_regressor(estimator))


def sklearn_learner(
    estimator: Any,
    *,
    flatten: bool = True,
    revision: int = 1,
    semi_supervised: bool | None = None,
    inputs: tuple[str, ...] = ("images", "vectors"),
) -> type:
    """Return a learner that fits a fresh clone of an estimator or a pipeline, by default on flat items.

    A regressor takes numbers. A classifier takes classes, and tags by one clone for each. Each `random_state`
    that is None gets the task's seed. A `semi_supervised` estimator also gets the unlabelled pool, with the
    label -1; by default those of `sklearn.semi_supervised` do, also inside a pipeline or a search. `inputs`
    are the kinds of items that it takes; a pipeline that begins with a vectorizer takes `("texts",)`.
    """
    if isinstance(estimator, type) or not (hasattr(estimator, "get_params") and hasattr(estimator, "fit")):
        raise InputError(f"sklearn_learner needs an estimator instance, such as SVC(), not {estimator!r}.")
    kinds = inputs
    reads_pool = _is_semi_supervised(estimator) if semi_supervised is None else semi_supervised

    @attrs.frozen
    class Estimator:
        gives_features: ClassVar[bool] = False
        inputs: ClassVar[tuple[str, ...]] = kinds
        targets: ClassVar[tuple[str, ...]] = ("number",) if _is_regressor(estimator) else ("class", "tags")
        uses_unlabelled: ClassVar[bool] = reads_pool

        def fit(self, task: Task) -> Any:
            return _FIT_BY_TARGET[task.target](estimator, task, flatten=flatten, reads_pool=reads_pool)

    Estimator.__doc__ = f"scikit-learn: {' '.join(repr(estimator).split())}"
    Estimator.revision = revision  # type: ignore[attr-defined]
    return Estimator
