"""`assess` on numbers: R², the errors in the labels' unit, and how often the intervals hold."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from dataeff_core.analysis import wilson_interval
from dataeff_core.contract import INTERVAL_LEVEL
from dataeff_own_data.applying.held_out import HeldOut
from dataeff_own_data.applying.problems.regression import decimals_for
from dataeff_own_data.assessing.assessments.assessment import (
    LEAST_LABELS,
    WIDEST_TIE,
    Assessment,
    against_baseline,
)
from dataeff_own_data.assessing.expected import ExpectedR2
from dataeff_own_data.reading.number_labels import NumberNotation

_MOST_ERRORS_SHOWN = 3
_WILD_ERROR = 10
"""An error is wild if it is this many times the size that four in five errors stay below."""


class NumberAssessment(Assessment):
    """The assessment of a model of numbers."""

    rival_heads = ("ridge", "knn", "gaussian-process")
    other_vector_learners = ("forest",)
    labels_for_a_score = f"{Assessment.labels_for_a_score}, and not all equal"

    @property
    def headline(self) -> ExpectedR2 | None:
        labels = self.held.labels
        return ExpectedR2.of(self.held) if len(labels) >= LEAST_LABELS and np.ptp(labels) else None

    def scores(self) -> Iterator[str]:
        assert self.headline
        r2, held = self.forecast(self.headline), self.held
        yield f"Expected R² on new data: {r2}. Without any error it would be 100%."
        yield from against_baseline(r2, 0, "always giving the mean")

        errors, deviations = held.guesses - held.labels, held.labels - held.labels.mean()
        mae, rmse = np.abs(errors).mean(), np.sqrt(np.mean(errors**2))
        yield (
            f"Its mean error (MAE) is {self._amount(mae)}, and its root mean squared error (RMSE) "
            f"{self._amount(rmse)}. Always giving the mean has {self._amount(np.abs(deviations).mean())} and "
            f"{self._amount(deviations.std())}."
        )
        yield self._coverage()

    def _coverage(self) -> str:
        held = self.held
        assert held.intervals is not None
        width = self._amount(np.median(held.intervals[:, 1] - held.intervals[:, 0]))
        text = f"Its {INTERVAL_LEVEL:.0%} intervals are typically {width} wide"
        if self.model.problem.calibration_state:
            return f"{text}. They are made from these errors, so they hold that share of the tested labels."
        n_covered, n_labels = int(held.is_covered.sum()), len(held.labels)
        text += f", and held {n_covered / n_labels:.0%} of the tested labels ({n_covered:,} of {n_labels:,})."
        _, at_most = wilson_interval(n_covered / n_labels, len(np.unique(held.groups)))
        return f"{text} So they are too narrow." if at_most < INTERVAL_LEVEL else text

    def weaknesses(self, held: HeldOut) -> Iterator[str]:
        errors = np.abs(held.guesses - held.labels)
        largest = [row for row in np.argsort(-errors, kind="stable")[:_MOST_ERRORS_SHOWN] if errors[row]]
        pairs = [
            f"{self._amount(held.guesses[row])} for the label {held.labels[row]:.12g}" for row in largest
        ]
        if pairs:
            yield f"Its worst guesses: {'; '.join(pairs)}."
        if self._wild_label is not None:
            yield (
                f"Caution: the label {self._wild_label:.12g} is so far from its guess that it decides the "
                "comparison. `dataeff review` lists the labels that may be wrong."
            )

    @cached_property
    def _wild_label(self) -> float | None:
        """The label whose error outweighs all others together, if there is one. It may be a chosen one."""
        held = self.model.held_out(with_chosen=bool(self.n_chosen))
        errors = np.abs(held.guesses - held.labels)
        if not len(errors):
            return None
        is_wild = errors.max() > _WILD_ERROR * np.quantile(errors, 0.8) > 0
        outweighs_others = 2 * errors.max() ** 2 > errors @ errors
        return float(held.labels[errors.argmax()]) if is_wild and outweighs_others else None

    def more_labels(self) -> str:
        if self._wild_label is not None:
            return "More labels: unclear, until that label has been checked."
        # A curve also rises while a model only finds the mean, so it forecasts nothing yet.
        if self.headline and self.ranked[0].mean <= WIDEST_TIE:
            return (
                "More labels: unclear, since no learner has found a pattern yet. "
                "It may take many more, or the items may not tell the number."
            )
        return super().more_labels()

    def _amount(self, amount: float) -> str:
        """Write an amount with three digits or more, and with the labels' unit."""
        if np.isinf(amount):
            return "infinitely"
        notation = self.model.problem.notation
        unit = notation.written_unit if isinstance(notation, NumberNotation) else ""
        decimals = decimals_for(min(abs(amount), self.setting.labelled.labels.std()), digits=3)
        return f"{amount:,.{decimals}f} {unit}".strip()
