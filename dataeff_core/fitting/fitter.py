"""Fits a learner to some samples, choosing among the values of `tune(...)` with no label beyond those."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.seeding import call_seeded
from dataeff_core.contract.items import is_deferred, loaded, prepared
from dataeff_core.contract.samples import Array, Observer, Samples, Task
from dataeff_core.contract.traits import Traits
from dataeff_core.data.groups import deal_folds
from dataeff_core.fitting.model import TrainedModel
from dataeff_core.fitting.prior import Prior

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
    prior: Prior = Prior()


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
        best = self.candidates[0]
        if len(self.candidates) == 1:
            return self._fit(best, request)

        unobserved = attrs.evolve(request, observer=None)  # a trace is of one fit alone
        folds = min(_MOST_FOLDS, _fewest_groups(request.train))
        if request.validation:
            best, trained = self._best_on(request.validation, unobserved)
            if not request.observer:
                return trained
        elif folds > 1:
            fold_of = deal_folds(request.train, folds, random or np.random.RandomState(request.seed))
            best = max(self.candidates, key=lambda each: self._cross_validate(each, unobserved, fold_of))
        return self._fit(best, request)

    def _best_on(self, validation: Samples, request: FitRequest) -> tuple[Candidate, TrainedModel]:
        def score(fit: tuple[Candidate, TrainedModel]) -> float:
            predictions, _ = fit[1].classify(validation.items)
            return validation.target.score(validation.labels, predictions)

        return max(((candidate, self._fit(candidate, request)) for candidate in self.candidates), key=score)

    def _cross_validate(self, candidate: Candidate, request: FitRequest, fold_of: Array) -> float:
        train, predictions = request.train, np.empty_like(request.train.labels)
        for fold in np.unique(fold_of):
            trained = self._fit(
                candidate, attrs.evolve(request, train=train.select(fold_of != fold), renumber=True)
            )
            predictions[fold_of == fold] = trained.classify(train.items[fold_of == fold])[0]
        _, score = train.target.balanced_score(train.labels, predictions)
        return round(score, 12)

    def _fit(self, candidate: Candidate, request: FitRequest) -> TrainedModel:
        traits = Traits.of(candidate.learner, "learner")
        if is_deferred(request.train.items) and not hasattr(candidate.learner, "head_learner"):
            request = _with_pixels(request)  # only a frozen learner reads them a batch at a time
        train, validation = request.train, request.validation
        known = np.arange(len(request.classes))
        # A learner that can do without labels also learns the classes that have none.
        renumbers = request.renumber and traits.needs_labels and train.target.is_stratified
        if renumbers:
            known = np.unique(train.labels)
            train = train.renumbered()
            if validation:
                validation = validation.select(np.isin(validation.labels, known))
                validation = attrs.evolve(validation, labels=np.searchsorted(known, validation.labels))
        classes = tuple(request.classes[number] for number in known.tolist())

        def fit() -> Any:
            task = Task(
                train=train.for_learner(self.inputs),
                validation=validation.for_learner(self.inputs) if validation else None,
                n_classes=len(known),
                seed=request.seed,
                device=self.device,
                regularizer=candidate.regularizer,
                observer=request.observer,
                unlabelled=None if request.unlabelled is None else prepared(request.unlabelled, self.inputs),
                classes=classes,
                weights=request.weights,
                descriptions=request.prior.descriptions_of(classes),
                guesses=request.prior.guesses_for(request.unlabelled, classes),
                columns=request.prior.columns,
            )
            return candidate.learner.fit(task)

        model = _OneClass() if renumbers and len(known) == 1 else call_seeded(request.seed, fit)
        return TrainedModel(
            model,
            train=request.train,
            n_classes=len(request.classes),
            known_classes=known,
            inputs=self.inputs,
            transductive=traits.transductive,
            settings=candidate.settings,
        )


def _with_pixels(request: FitRequest) -> FitRequest:
    train, validation, pool = request.train, request.validation, request.unlabelled
    return attrs.evolve(
        request,
        train=attrs.evolve(train, items=loaded(train.items)),
        validation=validation and attrs.evolve(validation, items=loaded(validation.items)),
        unlabelled=None if pool is None else loaded(pool),
    )


def _fewest_groups(train: Samples) -> int:
    groups = np.arange(len(train)) if train.groups is None else train.groups
    counts = (len(np.unique(groups[train.strata == stratum])) for stratum in np.unique(train.strata))
    return min(counts, default=0)


class _OneClass:
    """Stands in for the model of a single class, which most learners refuse."""

    def probabilities(self, items: Array) -> Array:
        return np.ones((len(items), 1))
