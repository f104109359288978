"""Each item has one number."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np
from scipy import special

from dataeff_core import Array, InputError
from dataeff_core.base import notices
from dataeff_core.contract import INTERVAL_LEVEL, TARGETS, Predicted
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.learner_setup import Fit
from dataeff_own_data.applying.problems.problem import Columns, CrossValidate, Problem, Suspects
from dataeff_own_data.applying.problems.wrong_numbers import judge_numbers

if TYPE_CHECKING:
    from dataeff_own_data.applying.setting import Setting
    from dataeff_own_data.applying.training import Training

_LEAST_LABELS = 3
_LEAST_ERRORS = 9
"""With fewer held-out errors, not even the largest bounds 90% of the new ones."""
_TOO_NARROW_AT = 0.01
"""Intervals count as too narrow if right ones would cover so few labels this rarely."""
_DIGITS_OF_WIDTH, _DIGITS_WITHOUT_WIDTH = 3, 6


@attrs.frozen(eq=False, kw_only=True)
class Regression(Problem):
    """Numbers. Every prediction has an interval: the learner's own, or else one from held-out errors."""

    target = TARGETS["number"]
    estimator_type = "regressor"
    singular = "number"
    default_head = "blend"
    head_for_many_labels = "forest"
    plain_image_learners = ("raw(head=blend)",)

    errors: Array | None = None
    """The sizes of the held-out errors, if the intervals are made from these."""

    def __str__(self) -> str:
        return f"the number {self.classes[0]}"

    def obstacle_to_fitting(self, setting: "Setting") -> str | None:
        labels = setting.labelled.labels
        if len(labels) >= _LEAST_LABELS and np.ptp(labels):
            return None
        return (
            f"A model of numbers needs {_LEAST_LABELS} or more labels that are not all equal. "
            "`dataeff suggest` says what to label."
        )

    def calibrated(self, setting: "Setting", training: "Training", fit: Fit) -> Self:
        _, intervals = fit.classify(setting.labelled.items[:1])
        # A learner takes its labels as independent, so it may be too sure of a new group.
        has_groups = setting.labelled.groups is not None
        if intervals is not None and not (has_groups and _are_too_narrow(training.held_out)):
            return self
        held = training.held_out
        if len(held.labels) < _LEAST_ERRORS and training.n_chosen:
            held = training.testing_all().held_out
        notices.warning("The intervals come from the errors on %d held-out labels.", len(held.labels))
        return attrs.evolve(self, errors=np.sort(np.abs(held.guesses - held.labels)))

    @property
    def calibration_state(self) -> dict[str, Array]:
        return {} if self.errors is None else {"errors": self.errors}

    def with_calibration(self, state: Mapping[str, Array]) -> Self:
        return attrs.evolve(self, errors=state.get("errors"))

    def corrected(self, predicted: Predicted) -> Predicted:
        if self.errors is None:
            return predicted
        numbers, _ = predicted
        return numbers, _around(numbers, self.errors, INTERVAL_LEVEL)

    def corrected_held_out(self, held: HeldOut) -> HeldOut:
        _, intervals = self.corrected((held.guesses, held.intervals))
        return attrs.evolve(held, intervals=intervals)

    def score(self, labels: Any, predictions: Array, sample_weight: Any) -> float:
        from sklearn.metrics import r2_score

        return float(r2_score(labels, predictions, sample_weight=sample_weight))

    def intervals(self, fit: Fit, items: Array, level: float) -> Array:
        if not 0 < level < 1:
            raise InputError(f"The level is a share above 0 and below 1, such as 0.9, not {level:g}.")
        if self.errors is not None:
            numbers, _ = fit.classify(items)
            return _around(numbers, self.errors, level)
        intervals = fit.intervals(items, level)
        assert intervals is not None
        return intervals

    def answer_columns(self, predicted: Predicted) -> Columns:
        numbers, intervals = predicted
        assert intervals is not None
        return _with_ends("label", numbers, intervals)

    def require_sure_answers(self) -> None:
        raise InputError(
            "A precision is the share of right answers, and a predicted number is never exactly right. "
            "Leave it out, and go by the columns `low` and `high`, which hold the true number 9 times in 10."
        )

    def number_to_find(self, name: str | int) -> int:
        raise InputError(
            "--find lists the items of a class or a tag, and the labels are numbers. "
            "For the largest or the smallest ones, sort the list from `dataeff predict`."
        )

    def suspects(self, labels: Array, cross_validate: CrossValidate) -> Suspects:
        judged = judge_numbers(labels, cross_validate)
        columns = {
            "label": labels.tolist(),
            **_with_ends("guess", judged.guesses, judged.intervals),
            "deviation": judged.deviations.round(1).tolist(),
            "hint": judged.hints,
        }
        return Suspects(-judged.log_odds, columns)

    def spot_answers(self, predicted: Predicted, labels: Array) -> Array:
        numbers, _ = predicted
        return np.asarray(numbers / (labels.std() or 1))


def _around(numbers: Array, errors: Array, level: float) -> Array:
    """Return conformal intervals, from the sorted sizes of held-out errors.

    A level that is too high for so few errors takes them to be normal.
    """
    rank = math.ceil(round((len(errors) + 1) * level, 9))
    if rank <= len(errors):
        reach = errors[rank - 1]
    elif len(errors):
        if_normal = special.stdtrit(len(errors), (1 + level) / 2) * np.sqrt(np.mean(errors**2))
        reach = max(errors[-1], if_normal)
    else:
        reach = np.inf
    return np.column_stack([numbers - reach, numbers + reach])


def _are_too_narrow(held: HeldOut) -> bool:
    n_covered = held.is_covered.sum()
    return bool(special.bdtr(n_covered, len(held.labels), INTERVAL_LEVEL) < _TOO_NARROW_AT)


def _with_ends(heading: str, numbers: Array, intervals: Array) -> Columns:
    """Return numbers and the ends of their intervals, each rounded to three digits of the width."""
    columns: Columns = {heading: [], "low": [], "high": []}
    for number, (low, high) in zip(numbers.tolist(), intervals.tolist(), strict=True):
        if 0 < high - low < math.inf:
            decimals = decimals_for(high - low, _DIGITS_OF_WIDTH)
        else:
            decimals = decimals_for(number, _DIGITS_WITHOUT_WIDTH)
        for column, value in zip(columns.values(), (number, low, high), strict=True):
            column.append(round(value, decimals) + 0.0)  # the sum turns -0.0 into 0.0
    return columns


def decimals_for(size: float, digits: int) -> int:
    """Return how many decimals show this many digits of a number of this size."""
    if not size:
        return 0
    return max(0, digits - 1 - math.floor(math.log10(abs(size))))
