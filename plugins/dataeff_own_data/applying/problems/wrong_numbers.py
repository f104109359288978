"""Tells how likely each number is to be wrong.

A label is either right, and then near the guess of a model that did not see it; or it has a slipped decimal
or sign; or it is any other number, as with a wrong unit. Bayes' rule weighs these. No doubted label trains
the models, so one wild label neither hides nor makes its neighbours look wrong.
"""

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.contract import INTERVAL_LEVEL
from dataeff_own_data.applying.problems.problem import CrossValidate

_SLIPS = {
    10: "10 times too large?",
    0.1: "10 times too small?",
    100: "100 times too large?",
    0.01: "100 times too small?",
    1000: "1,000 times too large?",
    0.001: "1,000 times too small?",
    -1: "wrong sign?",
}
_SHARE_OF_SLIPS = _SHARE_OF_OTHER_MISTAKES = 0.025
"""The shares of all labels that are taken to be wrong before any is seen."""
_DEGREES_OF_FREEDOM = 4
"""The errors on right labels follow Student's t, since a model is now and then far off."""
_MOST_DOUBTED_SHARE = 0.2
_WILD_DISTANCE = 4
"""A wild label lies this many times as far from the median as four in five labels do."""
_WIDE_RANGE = 10


@attrs.frozen(eq=False, kw_only=True)
class JudgedNumbers:
    """What a review finds for each label."""

    guesses: Array
    intervals: Array
    deviations: Array
    """The label less the guess, in units of the usual error."""
    log_odds: Array
    """Those of the label being wrong."""
    hints: list[str]
    """The slip that would explain the label, or ""."""


def judge_numbers(labels: Array, cross_validate: CrossValidate) -> JudgedNumbers:
    """Judge the labels without the wild ones, and then again without those that this round doubts."""
    axis = _Axis.of(labels)
    distances = np.abs(axis.place(labels) - np.median(axis.place(labels)))
    usual_distance = np.quantile(distances, 1 - _MOST_DOUBTED_SHARE) or distances.max()
    is_wild = distances > _WILD_DISTANCE * usual_distance
    judged = _judge(labels, ~is_wild, axis, usual_distance, cross_validate)

    is_doubted = judged.log_odds > max(0, np.quantile(judged.log_odds, 1 - _MOST_DOUBTED_SHARE))
    if np.array_equal(is_doubted, is_wild):
        return judged
    return _judge(labels, ~is_doubted, axis, usual_distance, cross_validate)


@attrs.frozen
class _Axis:
    """An axis that is linear up to `unit`, and logarithmic beyond."""

    unit: float

    @classmethod
    def of(cls, labels: Array) -> "_Axis":
        """Return a logarithmic axis for skewed labels such as prices, whose errors grow with their size."""
        low, middle, high = np.quantile(labels, [0.1, 0.5, 0.9])
        is_skewed = 0 < _WIDE_RANGE * low < high and middle < (np.sqrt(low * high) + (low + high) / 2) / 2
        return cls(low if is_skewed else 1e6 * np.abs(labels).max())

    def place(self, numbers: Array) -> Array:
        return np.asarray(self.unit * np.arcsinh(numbers / self.unit))

    def number(self, places: Array) -> Array:
        return np.asarray(self.unit * np.sinh(places / self.unit))

    def log_density(self, numbers: Array, centre: Array, scale: Array | float, freedom: float) -> Array:
        """Return the density of numbers whose places follow Student's t."""
        from scipy import stats

        of_places = stats.t.logpdf(self.place(numbers), freedom, centre, scale)
        return np.asarray(of_places - np.log(np.hypot(1, numbers / self.unit)))


def _judge(
    labels: Array, is_trusted: Array, axis: _Axis, usual_distance: float, cross_validate: CrossValidate
) -> JudgedNumbers:
    from scipy import special

    places = axis.place(labels)
    held = cross_validate(places, is_trusted)
    errors = places - held.guesses
    scales = np.maximum(_usual_errors(errors, held.intervals), 1e-3 * usual_distance)

    def log_density(factor: float) -> Array:
        """The density of each label, if it is the right number times this factor."""
        of_right = axis.log_density(labels / factor, held.guesses, scales, _DEGREES_OF_FREEDOM)
        return np.asarray(of_right - np.log(abs(factor)))

    if_slipped = np.array([log_density(factor) for factor in _SLIPS]) + np.log(_SHARE_OF_SLIPS / len(_SLIPS))
    if_other = axis.log_density(labels, np.median(places), 2 * usual_distance, freedom=1)
    if_other += np.log(_SHARE_OF_OTHER_MISTAKES)
    if_right = log_density(1)
    # A zero is the same after any slip, so none explains it.
    if_slipped[:, labels == 0] = -np.inf

    explanations = np.vstack([if_slipped, if_other, if_right])
    hints = [*_SLIPS.values(), "", ""]
    reaches = special.stdtrit(_DEGREES_OF_FREEDOM, (1 + INTERVAL_LEVEL) / 2) * scales
    return JudgedNumbers(
        guesses=axis.number(held.guesses),
        intervals=axis.number(np.column_stack([held.guesses - reaches, held.guesses + reaches])),
        deviations=errors / scales,
        log_odds=special.logsumexp(explanations[:-1], axis=0) - if_right,
        hints=[hints[likeliest] for likeliest in explanations.argmax(0)],
    )


def _usual_errors(errors: Array, intervals: Array | None) -> Array:
    """Return the scale of each error. It follows the widths of the intervals, if the learner gives any."""
    from scipy import special

    widths = np.ones(len(errors))
    if intervals is not None:
        own_widths = intervals[:, 1] - intervals[:, 0]
        if np.all(np.isfinite(own_widths) & (own_widths > 0)):
            widths = own_widths
    # Up to a quarter of the errors may be wild without moving this quantile.
    factor = np.quantile(np.abs(errors) / widths, 0.75) / special.stdtrit(_DEGREES_OF_FREEDOM, 0.875)
    return np.asarray(factor * widths)
