"""Chooses among the values of `tune(...)`, with no label beyond those of the fit."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core.contract.metrics import balanced_accuracy
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.data.groups import deal_folds
from dataeff_core.execution.fitted import Fitted
from dataeff_core.execution.lesson import Lesson

if TYPE_CHECKING:
    from dataeff_core.execution.bench import Bench

_MOST_FOLDS = 5


@attrs.frozen(eq=False)
class Candidate:
    settings: Mapping[str, Any]
    learner: Any
    regularizer: Any

    def fit(self, bench: "Bench", lesson: Lesson) -> Fitted:
        return lesson.teach(bench, self.learner, self.regularizer)


def tune(bench: "Bench", lesson: Lesson, random: np.random.RandomState) -> tuple[Fitted, Mapping[str, Any]]:
    """The best candidate's model, and its settings. Of equals, the first wins."""
    quiet = attrs.evolve(lesson, observer=None)  # a trace is of the chosen fit alone
    if validation := lesson.validation:
        fits = ((candidate.fit(bench, quiet), candidate) for candidate in bench.candidates)
        fitted, best = max(
            fits, key=lambda fit: np.sum(fit[0].classify(validation.images)[0] == validation.labels)
        )
        return best.fit(bench, lesson) if lesson.observer else fitted, best.settings
    best, train = bench.candidates[0], lesson.train
    if (folds := min(_MOST_FOLDS, _fewest_groups(train))) > 1:
        fold_of = deal_folds(train, folds, random)
        best = max(bench.candidates, key=lambda candidate: _held_out_score(bench, candidate, quiet, fold_of))
    return best.fit(bench, lesson), best.settings


def _fewest_groups(train: Samples) -> int:
    groups = np.arange(len(train)) if train.groups is None else train.groups
    return min(len(np.unique(groups[train.labels == label])) for label in np.unique(train.labels))


def _held_out_score(bench: "Bench", candidate: Candidate, lesson: Lesson, fold_of: Array) -> float:
    train, predictions = lesson.train, np.empty_like(lesson.train.labels)
    for fold in np.unique(fold_of):
        fitted = candidate.fit(
            bench, attrs.evolve(lesson, train=train.select(fold_of != fold), renumber=True)
        )
        predictions[fold_of == fold] = fitted.classify(train.images[fold_of == fold])[0]
    return round(balanced_accuracy(train.labels, predictions), 12)
