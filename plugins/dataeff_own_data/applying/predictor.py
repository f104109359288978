"""A fitted model that reads new inputs as the training data was read, and answers with labels."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import cloudpickle
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if

from dataeff_core import Array
from dataeff_core.base import notices
from dataeff_core.catalog import Choice, Given
from dataeff_core.contract import INTERVAL_LEVEL, target_named
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.list_columns import with_cells
from dataeff_own_data.applying.new_inputs import NewInputs
from dataeff_own_data.applying.output_files import Rows
from dataeff_own_data.applying.problems import PROBLEMS
from dataeff_own_data.applying.problems.problem import Problem
from dataeff_own_data.applying.saving import save_model
from dataeff_own_data.applying.setting import FitOptions, LearnerLike, Setting
from dataeff_own_data.applying.sure import require_precision
from dataeff_own_data.applying.user_model import UserModel
from dataeff_own_data.in_memory import as_data
from dataeff_own_data.reading.targets import TargetName
from dataeff_own_data.reading.unpacking import require_same_order


def _is_classifier(predictor: "Predictor") -> bool:
    return predictor._problem_class.estimator_type == "classifier"


class Predictor(BaseEstimator):  # type: ignore[misc]
    """A model, as `fit` and `load_model` give it.

    By its `target`, it is also a classifier, a regressor or a multi-label classifier of scikit-learn.
    Its methods take new items like the dataset's, and by default its unlabelled ones. New items are paths,
    PIL images, arrays, strings, dict rows or a DataFrame: one, or a collection.
    """

    def __init__(
        self,
        learner: LearnerLike = None,
        *,
        target: TargetName = None,
        head: str | None = None,
        regularizer: Given | Choice = "none",
        seed: int = 0,
        device: str = "cpu",
        plugins: Iterable[str | Path] = (),
    ) -> None:
        self.learner = learner
        self.target = target
        self.head = head
        self.regularizer = regularizer
        self.seed = seed
        self.device = device
        self.plugins = plugins

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit anew, on anything that `as_data` takes. An item whose label is None is unlabelled."""
        options = FitOptions(
            head=self.head,
            regularizer=self.regularizer,
            seed=self.seed,
            device=self.device,
            plugins=self.plugins,
        )
        data = as_data(X, y, groups, target=self.target)
        return self._fit_on(Setting.of(data, self.learner, options, to_keep=True))

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the classes or the tags, or the one name of what is measured."""
        return self._fitted.classes

    @property
    def classes_(self) -> Array:
        """The classes or the tags in the labels' own type. As in scikit-learn, a regressor has none."""
        if not _is_classifier(self):
            raise AttributeError("A model of numbers has no classes_.")
        return self._fitted.problem.label_values

    @property
    def model(self) -> Any:
        """What the learner's `fit` returned; or its `restore`, if it has one."""
        return self._fitted.fit.trained.model

    def predict(self, on: Any = None) -> Array:
        """Return each item's class in the labels' own type, or its number, or a row of bools for the tags."""
        predictions, _ = self._fitted.classify(self._inputs.read(on).images)
        return self._fitted.problem.in_own_type(predictions)

    def predict_names(self, on: Any = None) -> list[Any]:
        """Return each item's label as a person would write it. For tags, that is a list of their names."""
        predictions, _ = self._fitted.classify(self._inputs.read(on).images)
        return self._fitted.problem.target.readable(predictions, self.classes)

    @available_if(_is_classifier)  # type: ignore[untyped-decorator]
    def probabilities(self, on: Any = None) -> Array:
        """Return a row for each item, with a probability for each of the `classes`. Numbers have none."""
        _, probabilities = self._fitted.classify(self._inputs.read(on).images)
        return self._fitted.require(probabilities)

    @available_if(_is_classifier)  # type: ignore[untyped-decorator]
    def predict_proba(self, on: Any = None) -> Array:
        """Return the `probabilities`, under scikit-learn's name."""
        probabilities: Array = self.probabilities(on)
        return probabilities

    def intervals(self, items: Any = None, level: float = INTERVAL_LEVEL) -> Array:
        """Return a low and a high end for each item, which should hold this share of the true numbers."""
        model = self._fitted
        return model.problem.intervals(model.fit, self._inputs.read(items).images, level)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return scikit-learn's usual score: R² for numbers, and else the share of wholly right answers."""
        require_same_order(X, y, sample_weight)
        return self._fitted.problem.score(y, self.predict(X), sample_weight)

    def rows(self, items: Any = None, *, precision: float | None = None) -> Rows:
        """Return the rows that `dataeff.predict` gives."""
        require_precision(precision)
        model, problem = self._fitted, self._fitted.problem
        if precision is not None:
            problem.require_sure_answers()
        new = self._inputs.read(items, with_cells=True)
        predicted = model.classify(new.images)
        predictions, uncertainty = predicted
        novelty, is_typical = model.familiarity.measure(model.fit, new.images, predictions)

        columns = {"item": new.names.tolist(), **problem.answer_columns(predicted)}
        columns |= {"unfamiliar": (novelty > 1).tolist(), "novelty": novelty.round(3).tolist()}
        if precision is not None:
            is_sure = problem.are_sure(predictions, model.require(uncertainty), model.held_out(), precision)
            columns["sure"] = (is_sure & is_typical).tolist()
        columns |= problem.further_columns(predicted)
        if new.index is not None:
            columns["index"] = new.index.tolist()

        rows = [dict(zip(columns, line, strict=True)) for line in zip(*columns.values(), strict=True)]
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

    @property
    def _problem_class(self) -> type[Problem]:
        return PROBLEMS[target_named(self.target or "class")]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = self._problem_class.estimator_type
        tags.target_tags.required = True
        if _is_classifier(self):
            tags.classifier_tags = ClassifierTags(multi_label=self._problem_class.is_multi_label)
        else:
            tags.regressor_tags = RegressorTags()
        return tags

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
        setup = self._model.fit.setup
        return f"<Predictor: {setup.learner} on {setup.inputs}, for {self._model.problem}>"
