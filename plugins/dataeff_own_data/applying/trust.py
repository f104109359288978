"""How far a model can be trusted: its answers on labels that it has not seen, and what is new to it."""

import functools
import math
from collections.abc import Iterator

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices
from dataeff_core.contract import item_keys, to_unit_floats
from dataeff_core.data import deal_folds, group_members
from dataeff_core.fitting import FitRequest
from dataeff_own_data.applying.setting import Method, guarded
from dataeff_own_data.reading import thumbnails

_FOLDS = 5
_RISK = 0.05
_USUAL_SHARE = 0.98
_MOST_REFERENCES = 5000
_LEAST_REACH = 0.05


@attrs.frozen(eq=False)
class HeldOut:
    """Labelled items, each with the answer of a model that was fitted without it."""

    labels: Array
    guesses: Array
    probabilities: Array
    """(N, classes). A model that has none gives 1 to its guess."""
    groups: Array
    """A number for each item's group."""


def cross_validate(
    method: Method, request: FitRequest, tested: Array, *, folds: int = _FOLDS, outside_pool: bool = False
) -> HeldOut:
    """Hold out the `tested` labels fold by fold, each with its whole group, and always train on the rest."""
    train, rows = request.train, np.flatnonzero(tested)
    groups = (
        np.arange(len(train)) if train.groups is None else np.unique(train.groups, return_inverse=True)[1]
    )
    if len(np.unique(groups)) < 2:
        rows = rows[:0]
    guesses, probabilities = np.zeros(len(rows), np.int64), np.zeros((len(rows), len(request.classes)))
    folds = min(folds, len(group_members(train.select(rows)))) if len(rows) else 0
    fold_of = deal_folds(train.select(rows), folds, np.random.RandomState(request.seed)) if folds else rows
    for fold in np.unique(fold_of):
        held, pool = fold_of == fold, request.unlabelled
        left_out = np.isin(groups, groups[rows[held]])
        if outside_pool and pool is not None:
            keys = set(item_keys(train.items[left_out]))
            pool = pool[[key not in keys for key in item_keys(pool)]] if len(pool) > len(keys) else None
        trained = method.fit(
            attrs.evolve(request, train=train.select(~left_out), unlabelled=pool, renumber=True)
        )
        guesses[held], found = guarded(method.learner, trained.classify, train.items[rows[held]])
        probabilities[held] = np.eye(len(request.classes))[guesses[held]] if found is None else found
    return HeldOut(train.labels[rows], guesses, probabilities, groups[rows])


def require_precision(precision: float | None) -> None:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"The precision is a share above 0 and below 1, such as 0.95, not {precision:g}.")


def sure_threshold(held: HeldOut, precision: float) -> float:
    """Return the lowest confidence from which on the precision is met, at a risk of 5%; or infinity.

    Ever lower thresholds are tested by a one-sided binomial bound until one fails, which needs no correction
    for their number. With many labels a second series starts halfway, so that one early error is not the end.
    """
    one_each = np.unique(held.groups, return_index=True)[1]  # the items of a group are no separate evidence
    confidences = held.probabilities[one_each, held.guesses[one_each]]
    order, count = np.argsort(-confidences), len(one_each)
    confidences, errors = confidences[order], np.cumsum((held.guesses != held.labels)[one_each][order])
    starts = [count // 10, count // 2] if count > 3 * _least_count(0, precision, _RISK) else [0]
    threshold, risk = math.inf, _RISK / len(starts)
    for start in starts:
        for size in _sizes_to_test(start, count, precision, risk):
            size = int(np.sum(confidences >= confidences[size - 1]))  # equal confidences stay together
            if _least_count(errors[size - 1], precision, risk) > size:
                break
            threshold = min(threshold, float(confidences[size - 1]))
    if threshold == math.inf:
        more = _least_count(errors[count // 2] if count else 0, precision, _RISK) * 2 - count
        least = _least_count(0, precision, _RISK) - count
        notices.warning(
            "No prediction is marked sure: %d labels drawn at random cannot show a precision of %g. "
            "It takes %s more, from `dataeff suggest -s random`, or a better model.",
            *(count, precision, f"at least {least}" if least > 0 else f"perhaps {max(more, count // 2)}"),
        )
    return threshold


def _sizes_to_test(start: int, count: int, precision: float, risk: float) -> Iterator[int]:
    """Yield the sizes at which one more error becomes bearable, and then the whole."""
    errors = 0
    while (size := _least_count(errors, precision, risk)) < count:
        if size >= start:
            yield size
        errors += 1 + errors // 20
    yield from [count] if count else []


@functools.cache
def _least_count(errors: int, precision: float, risk: float) -> int:
    """Return the fewest answers among which this many errors still prove the precision."""
    from scipy.stats import nbinom

    return int(errors + 1 + nbinom.ppf(1 - risk, errors + 1, 1 - precision))


@attrs.frozen(eq=False)
class Novelty:
    """Measures how unlike the labelled items a new one is. 1 is the most that is usual among themselves.

    The distance to a class is that to its nearest item plus that to its mean, and the nearest class counts.
    """

    features: Array
    labels: Array
    means: Array
    usual: float = 1.0

    @classmethod
    def of(cls, features: Array, labels: Array) -> "Novelty":
        rows = np.sort(np.random.RandomState(0).permutation(len(labels))[:_MOST_REFERENCES])
        _, labels, counts = np.unique(labels[rows], return_inverse=True, return_counts=True)
        features = features[rows].astype(float)
        means = np.array([features[labels == label].mean(0) for label in range(len(counts))])
        to_items, to_means = distances(features, features), distances(features, means)
        np.fill_diagonal(to_items, np.inf)
        # Without an item, its class's mean lies n / (n - 1) times as far from it.
        to_means[np.arange(len(labels)), labels] *= (counts / np.maximum(counts - 1, 1))[labels]
        held_out = (to_items + to_means[:, labels]).min(1)
        usual = np.quantile(held_out, _USUAL_SHARE, method="higher") * (
            1 + 3 / len(labels)
        )  # a few labels understate it
        return cls(features, labels, means, max(float(usual), 1e-6))

    def measure(self, features: Array) -> Array:
        parts = np.array_split(features.astype(float), 1 + len(features) // 1000)
        each = (
            (distances(p, self.features) + distances(p, self.means)[:, self.labels]).min(1) for p in parts
        )
        return np.asarray(np.concatenate(list(each)) / self.usual)


def image_statistics(images: Array) -> Array:
    """Return each image's brightness, contrast and roughness. An encoder may overlook all three."""
    each = (to_unit_floats(image[None]) for image in images)
    return np.array([(x.mean(), x.std(), abs(np.diff(x, prepend=x[..., :1])).mean()) for x in each], float)


def usual_statistics(images: Array) -> Array:
    """Return the middle of these images' statistics, and how far from it those of others may lie."""
    found = image_statistics(thumbnails(images[:: 1 + len(images) // _MOST_REFERENCES]))
    return np.array([(found.max(0) + found.min(0)) / 2, np.ptp(found, axis=0) + _LEAST_REACH])


def distances(these: Array, those: Array) -> Array:
    """Return the Euclidean distance of each pair of rows."""
    squares = np.square(these).sum(1)[:, None] + np.square(those).sum(1) - 2 * these @ those.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))
