"""Fits a learner to some samples, choosing among the values of `tune(...)` with no label beyond those."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.seeding import seed_globals
from dataeff_core.contract.items import prepared
from dataeff_core.contract.metrics import balanced_accuracy
from dataeff_core.contract.samples import Array, Observer, Samples, Task
from dataeff_core.contract.traits import Traits
from dataeff_core.data.groups import deal_folds
from dataeff_core.fitting.model import TrainedModel

_MOST_FOLDS = 5


@attrs.frozen(eq=False)
class FitRequest:
    """What to fit to. With `renumber`, the learner is told only of the classes that `train` has."""

    train: Samples
    classes: Sequence[str]
    seed: int = 0
    validation: Samples | None = None
    unlabelled: Array | None = None
    observer: Observer | None = None
    renumber: bool = False
    weights: Mapping[str, Array] | None = None


@attrs.frozen(eq=False)
class Candidate:
    """A learner with its regularizer, and the values that their tuned parameters have in it."""

    learner: Any
    regularizer: Any = None
    settings: Mapping[str, Any] = attrs.Factory(dict)


@attrs.frozen(eq=False)
class Fitter:
    """Fits the best of its candidates, each on copies of the samples. `inputs` is the kind of the items."""

    candidates: Sequence[Candidate]
    device: str = "cpu"
    inputs: str | None = None

    def fit(self, request: FitRequest, random: np.random.RandomState | None = None) -> TrainedModel:
        """Tune on the validation set, or else on folds dealt by `random`. Of equals, the first wins."""
        best, quiet = self.candidates[0], attrs.evolve(request, observer=None)  # a trace is of one fit alone
        if len(self.candidates) > 1 and (held_out := request.validation):
            fits = ((self._fit(candidate, quiet), candidate) for candidate in self.candidates)
            trained, best = max(
                fits, key=lambda fit: np.sum(fit[0].classify(held_out.items)[0] == held_out.labels)
            )
            if not request.observer:
                return trained
        elif len(self.candidates) > 1 and (folds := min(_MOST_FOLDS, _fewest_groups(request.train))) > 1:
            fold_of = deal_folds(request.train, folds, random or np.random.RandomState(request.seed))
            best = max(self.candidates, key=lambda candidate: self._cross_validate(candidate, quiet, fold_of))
        return self._fit(best, request)

    def _cross_validate(self, candidate: Candidate, request: FitRequest, fold_of: Array) -> float:
        train, predictions = request.train, np.empty_like(request.train.labels)
        for fold in np.unique(fold_of):
            trained = self._fit(
                candidate, attrs.evolve(request, train=train.select(fold_of != fold), renumber=True)
            )
            predictions[fold_of == fold] = trained.classify(train.items[fold_of == fold])[0]
        return round(balanced_accuracy(train.labels, predictions), 12)

    def _fit(self, candidate: Candidate, request: FitRequest) -> TrainedModel:
        train, validation, n_classes = request.train, request.validation, len(request.classes)
        known = np.unique(train.labels) if request.renumber else np.arange(n_classes)
        if request.renumber:
            train = train.renumbered()
            if validation := validation and validation.select(np.isin(validation.labels, known)):
                validation = attrs.evolve(validation, labels=np.searchsorted(known, validation.labels))
        task = Task(
            train.for_learner(self.inputs),
            validation.for_learner(self.inputs) if validation else None,
            len(known),
            request.seed,
            self.device,
            candidate.regularizer,
            request.observer,
            None if request.unlabelled is None else prepared(request.unlabelled, self.inputs),
            tuple(request.classes[number] for number in known.tolist()),
            request.weights,
        )
        seed_globals(request.seed)
        model = _OneClass() if request.renumber and len(known) == 1 else candidate.learner.fit(task)
        transductive = Traits.of(candidate.learner, "learner").transductive
        return TrainedModel(
            model, request.train, n_classes, known, self.inputs, transductive, candidate.settings
        )


def _fewest_groups(train: Samples) -> int:
    groups = np.arange(len(train)) if train.groups is None else train.groups
    return min(len(np.unique(groups[train.labels == label])) for label in np.unique(train.labels))


class _OneClass:
    """Stands in for the model of a single class, which most learners refuse."""

    def probabilities(self, items: Array) -> Array:
        return np.ones((len(items), 1))
