"""A learner's answers on labels that it has not seen, on which every score and promise rests."""

import attrs
import numpy as np

from dataeff_core import Array, Samples
from dataeff_core.contract import item_keys
from dataeff_core.data import deal_folds
from dataeff_core.fitting import FitRequest
from dataeff_own_data.applying.learner_setup import LearnerSetup
from dataeff_own_data.applying.progress import with_progress


@attrs.frozen(eq=False)
class HeldOut:
    """Labelled items, each with the answer of a model that was fitted without it."""

    labels: Array
    guesses: Array
    probabilities: Array
    """A column for each class or tag. A model that has none gives 1 to its guess."""
    groups: Array
    """A number for each item's group."""
    intervals: Array | None = None
    """For numbers: the low and the high end of each guess's 90% interval."""

    @property
    def confidences(self) -> Array:
        """For classes: the probability of each guess."""
        return np.asarray(self.probabilities[np.arange(len(self.guesses)), self.guesses])

    @property
    def is_covered(self) -> Array:
        """For numbers: whether each label lies in its interval."""
        if self.intervals is None:
            return np.zeros(len(self.labels), bool)
        return np.asarray((self.intervals[:, 0] <= self.labels) & (self.labels <= self.intervals[:, 1]))


def group_numbers(samples: Samples) -> Array:
    """Return a number for each sample's group. Without groups, each sample is one."""
    if samples.groups is None:
        return np.arange(len(samples))
    return np.unique(samples.groups, return_inverse=True)[1]


def cross_validate(
    setup: LearnerSetup,
    request: FitRequest,
    tested: Array,
    *,
    folds: int,
    for_score: bool = True,
    is_trusted: Array | None = None,
) -> HeldOut:
    """Hold out the `tested` labels fold by fold, each with its whole group, and train on all others.

    `for_score` tests the model as it would be saved, and keeps the held-out items out of its pool.
    `is_trusted` limits the labels to train on.
    """
    train, groups = request.train, group_numbers(request.train)
    target, n_classes = train.target, len(request.classes)
    rows = np.flatnonzero(tested)
    guesses = np.zeros_like(train.labels[rows])
    uncertainties = {"probabilities": np.zeros((len(rows), n_classes))}
    is_answered = np.zeros(len(rows), bool)

    for places in with_progress(_deal(train.select(rows), folds, request.seed), "folds tested"):
        is_left_out = np.isin(groups, groups[rows[places]])
        if is_left_out.all():
            continue
        is_trained_on = ~is_left_out
        if is_trusted is not None and np.any(is_trained_on & is_trusted):
            is_trained_on &= is_trusted
        pool = _without(request.unlabelled, train.items[is_left_out]) if for_score else request.unlabelled
        of_fold = attrs.evolve(request, train=train.select(is_trained_on), unlabelled=pool)
        fit = setup.fit(of_fold, use_state=for_score)
        guesses[places], found = fit.classify(train.items[rows[places]])
        if found is None:
            certain = [target.counts(guesses[[place]], n_classes) for place in places]
            uncertainties["probabilities"][places] = certain
        else:
            uncertainties.setdefault(target.uncertainty, np.zeros((len(rows), found.shape[1])))
            uncertainties[target.uncertainty][places] = found
        is_answered[places] = True

    return HeldOut(
        labels=train.labels[rows[is_answered]],
        guesses=guesses[is_answered],
        groups=groups[rows[is_answered]],
        **{name: values[is_answered] for name, values in uncertainties.items()},
    )


def _deal(samples: Samples, folds: int, seed: int) -> list[Array]:
    """Return the places of each fold's samples. There are no more folds than groups."""
    if not len(samples):
        return []
    folds = min(folds, len(np.unique(group_numbers(samples))))
    fold_of = deal_folds(samples, folds, np.random.RandomState(seed))
    return [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]


def _without(pool: Array | None, items: Array) -> Array | None:
    if pool is None:
        return None
    keys = set(item_keys(items))
    rest = pool[[key not in keys for key in item_keys(pool)]]
    return rest if len(rest) else None
