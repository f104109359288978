"""A fitted model that reads new inputs as the training data was read, and answers with labels."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import cloudpickle
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from dataeff_core import Array
from dataeff_core.base import notices
from dataeff_core.catalog import Choice, Given
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.list_columns import with_cells
from dataeff_own_data.applying.new_inputs import NewInputs
from dataeff_own_data.applying.output_files import Rows
from dataeff_own_data.applying.saving import save_model
from dataeff_own_data.applying.setting import FitOptions, LearnerLike, Setting
from dataeff_own_data.applying.sure import SureThresholds, require_precision
from dataeff_own_data.applying.user_model import UserModel
from dataeff_own_data.in_memory import as_data

_MOST_CLASSES_SHOWN = 10


class Predictor(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A model, as `fit` and `load_model` give it. It is also a scikit-learn classifier.

    Its methods take new items like the dataset's, and by default its unlabelled ones. New items are paths,
    PIL images, arrays, strings, dict rows or a DataFrame: one, or a collection.
    """

    def __init__(
        self,
        learner: LearnerLike = None,
        *,
        regularizer: Given | Choice = "none",
        seed: int = 0,
        device: str = "cpu",
        plugins: Iterable[str | Path] = (),
    ) -> None:
        self.learner = learner
        self.regularizer = regularizer
        self.seed = seed
        self.device = device
        self.plugins = plugins

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit anew, on anything that `as_data` takes. An item whose label is None is unlabelled."""
        options = FitOptions(
            regularizer=self.regularizer, seed=self.seed, device=self.device, plugins=self.plugins
        )
        return self._fit_on(Setting.of(as_data(X, y, groups), self.learner, options, to_keep=True))

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes."""
        return self._fitted.classes

    @property
    def classes_(self) -> Array:
        """The classes in the labels' own type, as `predict` gives them."""
        return self._fitted.label_values

    @property
    def model(self) -> Any:
        """What the learner's `fit` returned; or its `restore`, if it has one."""
        return self._fitted.fit.trained.model

    def predict(self, on: Any = None) -> Array:
        """Return a label for each item, of the type that the training labels had."""
        labels, _ = self._fitted.classify(self._inputs.read(on).images)
        return np.asarray(self.classes_[labels])

    def probabilities(self, on: Any = None) -> Array:
        """Return (N, classes), in the order of `classes`."""
        _, probabilities = self._fitted.classify(self._inputs.read(on).images)
        return self._fitted.require(probabilities)

    def predict_proba(self, on: Any = None) -> Array:
        """Return the `probabilities`, under scikit-learn's name."""
        return self.probabilities(on)

    def rows(self, items: Any = None, *, precision: float | None = None) -> Rows:
        """Return the rows that `dataeff.predict` gives."""
        require_precision(precision)
        model, new = self._fitted, self._inputs.read(items, with_cells=True)
        labels, probabilities = model.classify(new.images)
        novelty, is_typical = model.familiarity.measure(model.fit, new.images, labels)

        columns = {"item": new.names, "label": self.classes_[labels]}
        if probabilities is not None:
            columns["confidence"] = _rounded(_of_labels(probabilities, labels))
        columns |= {"unfamiliar": novelty > 1, "novelty": novelty.round(3)}
        if precision is not None:
            confidences = _of_labels(model.require(probabilities), labels)
            columns["sure"] = self._sure_thresholds(precision).are_met(labels, confidences) & is_typical
        if probabilities is not None:
            seconds = _second_best(probabilities, labels)
            columns["second_label"] = self.classes_[seconds]
            columns["second_confidence"] = _rounded(_of_labels(probabilities, seconds))
        if new.index is not None:
            columns["index"] = new.index

        lines = zip(*(column.tolist() for column in columns.values()), strict=True)
        rows = [dict(zip(columns, line, strict=True)) for line in lines]
        return Rows(with_cells(rows, new.images, new.cells))

    @property
    def n_chosen(self) -> int:
        """How many labels `held_out` leaves out because a selector chose their items."""
        return self._fitted.training.n_chosen if self._fitted.training else 0

    def held_out(self, *, with_chosen: bool = False) -> HeldOut:
        """Return answers to labelled items by models that saw neither them nor their groups.

        The items are the data's own test set, or else all that no selector chose; `with_chosen` takes all.
        """
        return self._fitted.held_out(with_chosen=with_chosen)

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `load_model` reads."""
        save_model(self._fitted, Path(path).expanduser(), self._input_files)
        if self._inputs.own_reading:
            notices.warning(
                "%s does not hold how this dataset reads new inputs. Give it items like its own.", path
            )

    def _fit_on(self, setting: Setting) -> Self:
        setting.require_fittable()
        return self._holding(UserModel.of(setting), NewInputs.of(setting), setting.files)

    def _holding(self, model: UserModel, inputs: NewInputs, input_files: Iterable[Path] = ()) -> Self:
        self._model = model
        self._inputs = inputs
        self._input_files = list(input_files)
        return self

    @property
    def _fitted(self) -> UserModel:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This Predictor is not fitted yet. Call its fit(X, y) first.")
        return self._model

    def _sure_thresholds(self, precision: float) -> SureThresholds:
        thresholds = SureThresholds.of(self.held_out(), precision)
        for sentence in thresholds.explain(self.classes):
            notices.warning("%s", sentence)
        return thresholds

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        """Pack all that another process needs, also a learner from a plugin file or from a notebook."""
        files = []
        if self.__sklearn_is_fitted__():
            setup = self._model.fit.setup
            origins = [*setup.learner.origins, *setup.regularizer.origins]
            files = [origin.file for origin in origins if origin.file]
        return {"plugin_files": files, "attributes": cloudpickle.dumps(vars(self))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for file in state["plugin_files"]:
            file.load()
        self.__dict__.update(cloudpickle.loads(state["attributes"]))

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        if not self.__sklearn_is_fitted__():
            return str(super().__repr__(N_CHAR_MAX))
        names = ", ".join(self.classes[:_MOST_CLASSES_SHOWN])
        if len(self.classes) > _MOST_CLASSES_SHOWN:
            names += ", ..."
        setup = self._model.fit.setup
        return f"<Predictor: {setup.learner} on {setup.inputs}, for the classes {names}>"


def _of_labels(probabilities: Array, labels: Array) -> Array:
    return np.asarray(probabilities[np.arange(len(labels)), labels])


def _rounded(confidences: Array) -> Array:
    return confidences.astype(float).round(4)


def _second_best(probabilities: Array, labels: Array) -> Array:
    others = probabilities.copy()
    others[np.arange(len(labels)), labels] = -1
    return np.asarray(others.argmax(1))
