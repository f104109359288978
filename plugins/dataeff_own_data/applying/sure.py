"""Which predictions need no check: a threshold of confidence, from held-out answers."""

import functools
import math
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_own_data.applying.held_out import HeldOut

ONLY_RANDOM_LABELS = (
    "Only labels drawn at random count for this. `dataeff suggest -s random` lists such items."
)
_RISK = 0.05
_MOST_CLASSES_NAMED = 5


def require_precision(precision: float | None) -> None:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"The precision is a share above 0 and below 1, such as 0.95, not {precision:g}.")


@attrs.frozen(eq=False)
class SureThresholds:
    """For each class, the confidence from which on its predictions meet the `precision`; or infinity."""

    precision: float
    thresholds: Array
    evidence: HeldOut
    """The held-out answers that they rest on."""

    @classmethod
    def of(cls, held: HeldOut, precision: float) -> "SureThresholds":
        n_classes = held.probabilities.shape[1]
        thresholds = [sure_threshold(*_answers_for(held, label), precision) for label in range(n_classes)]
        return cls(precision, np.array(thresholds), held)

    def are_met(self, labels: Array, confidences: Array) -> Array:
        return np.asarray(confidences >= self.thresholds[labels])

    def explain(self, classes: Sequence[str]) -> Iterator[str]:
        """Say which classes have no sure prediction, and what the sure ones take from each class."""
        unproven = np.flatnonzero(np.isinf(self.thresholds)).tolist()
        for label in unproven[:_MOST_CLASSES_NAMED]:
            _, is_wrong = _answers_for(self.evidence, label)
            reason = shortfall(is_wrong, self.precision, "tested labels that are predicted as this class")
            yield f"No prediction of {classes[label]!r} is marked sure: {reason}"
        if len(unproven) > _MOST_CLASSES_NAMED:
            yield f"Nor is any of {len(unproven) - _MOST_CLASSES_NAMED} more classes."
        if unproven:
            yield ONLY_RANDOM_LABELS
        if len(unproven) < len(classes):
            yield self._losses(classes)

    def _losses(self, classes: Sequence[str]) -> str:
        held = self.evidence
        is_lost = self.are_met(held.guesses, held.confidences) & (held.guesses != held.labels)
        lost = np.bincount(held.labels[is_lost], minlength=len(classes))
        counts = np.bincount(held.labels, minlength=len(classes))
        shares = lost / np.maximum(counts, 1)
        losers = [label for label in np.argsort(-shares, kind="stable") if lost[label]]
        if not losers:
            return "On the tested labels, the sure answers lose no item of any class to another."
        parts = [
            f"{shares[label]:.0%} of {classes[label]!r} ({lost[label]} of {counts[label]})"
            for label in losers[:_MOST_CLASSES_NAMED]
        ]
        if len(losers) > _MOST_CLASSES_NAMED:
            parts.append(f"no larger a share of {len(losers) - _MOST_CLASSES_NAMED} more")
        return f"On the tested labels, the sure answers lose to other classes {', '.join(parts)}."


def _answers_for(held: HeldOut, label: int) -> tuple[Array, Array]:
    """Return the `ranked_answers` among those that give this class."""
    rows = held.guesses == label
    return ranked_answers(held.probabilities[rows, label], held.labels[rows] != label, held.groups[rows])


def ranked_answers(confidences: Array, is_wrong: Array, groups: Array) -> tuple[Array, Array]:
    """Return the confidences, largest first, and which of those answers are wrong. A group counts once."""
    _, rows = np.unique(groups, return_index=True)
    rows = rows[np.argsort(-confidences[rows], kind="stable")]
    return confidences[rows], is_wrong[rows]


def shortfall(is_wrong: Array, precision: float, evidence: str) -> str:
    """Say why these ranked answers cannot show the precision. `evidence` is what they are called."""
    count, needed = len(is_wrong), _least_count(0, precision, _RISK)
    if count < needed:
        return (
            f"a precision of {precision:g} needs {needed} {evidence}, and there are {count}. "
            f"It takes at least {needed - count} more."
        )
    # Supposing that the surer half keeps its errors as they are, twice its least count is needed.
    needed = 2 * _least_count(int(is_wrong[: count // 2].sum()), precision, _RISK)
    more = max(needed - count, count // 2)
    return (
        f"{is_wrong.sum()} of its {count} tested predictions were wrong, which cannot show a precision "
        f"of {precision:g}. It takes perhaps {more} more, or a better model."
    )


def sure_threshold(confidences: Array, is_wrong: Array, precision: float) -> float:
    """Return the lowest confidence from which on the precision is met, at a risk of 5%; or infinity.

    Ever lower thresholds are tested by a one-sided binomial bound until one fails, which needs no correction
    for their number. With many labels a second series starts halfway, so that one early error is not the end.
    """
    count, errors = len(confidences), np.cumsum(is_wrong)
    has_many = count > 3 * _least_count(0, precision, _RISK)
    starts = [count // 10, count // 2] if has_many else [0]
    risk = _RISK / len(starts)
    threshold = math.inf
    for start in starts:
        for size in _sizes_to_test(start, count, precision, risk):
            size = int(np.sum(confidences >= confidences[size - 1]))  # equal confidences stay together
            if _least_count(int(errors[size - 1]), precision, risk) > size:
                break
            threshold = min(threshold, float(confidences[size - 1]))
    return threshold


def _sizes_to_test(start: int, count: int, precision: float, risk: float) -> Iterator[int]:
    """Yield the sizes at which one more error becomes bearable, and then the whole."""
    errors = 0
    size = _least_count(errors, precision, risk)
    while size < count:
        if size >= start:
            yield size
        errors += 1 + errors // 20
        size = _least_count(errors, precision, risk)
    if count:
        yield count


@functools.cache
def _least_count(errors: int, precision: float, risk: float) -> int:
    """Return the fewest answers among which this many errors still prove the precision."""
    from scipy.stats import nbinom

    return int(errors + 1 + nbinom.ppf(1 - risk, errors + 1, 1 - precision))
