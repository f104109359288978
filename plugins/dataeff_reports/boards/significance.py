"""Decides which rows cannot be told from the best, by a paired test."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeVar

import attrs
import numpy as np

from dataeff_core import Metric
from dataeff_core.analysis import LEAST_REPEATS, Estimate, Measured
from dataeff_core.contract import RATIO

Verdict = Literal["best", "tied", "behind", "noisy", "untested"]
"""`tied` cannot be told from the best. `noisy` is far behind it, and scatters too widely for a proof."""
Key = TypeVar("Key")
_FAR_BEHIND = 0.05


@attrs.define
class Cell:
    """One score of a row, and how it stands against the best. With no rival it has no verdict."""

    estimate: Estimate
    """On this test set."""
    on_new_data: Estimate | None
    test_margin: float | None = None
    """Half the width of the shared test set's own 95% interval."""
    verdict: Verdict | None = None
    lead_of_best: Measured | None = None
    """The best score less this one, if the two could be tested."""

    @classmethod
    def of(cls, measured: Measured) -> "Cell":
        return cls(measured.on_this_test_set, measured.on_new_data)

    @property
    def best(self) -> bool:
        """Whether it is the best, or cannot be told from it."""
        return self.verdict in ("best", "tied")


def judge(
    cells: Mapping[Key, Cell],
    merit: Mapping[Key, float],
    gap: Callable[[Key, Key], Measured | None],
    metric: Metric,
) -> None:
    """Give the cells of one league their verdicts, by testing each against the best as `compare` does.

    The best stands alone only if it passes every one of these two-sided tests. That needs no correction for
    the number of rows: a false winner is no likelier among many than between two.
    """
    if len(cells) < 2:
        return
    for cell in cells.values():
        cell.verdict = "untested"
    repeated = [key for key, cell in cells.items() if cell.estimate.n >= LEAST_REPEATS]
    if not repeated:
        return
    leader = max(repeated, key=merit.__getitem__)
    repeated.remove(leader)
    top = cells[leader]
    for key in repeated:
        lead = gap(leader, key)
        if lead is None or lead.p_value is None:
            continue
        top.verdict = "best"
        cell = cells[key]
        cell.lead_of_best = lead
        is_ahead = (lead.on_this_test_set.mean > 0) == metric.higher_is_better
        if is_ahead and lead.is_real:
            cell.verdict = "behind"
        elif _is_far_behind(cell.estimate, top.on_new_data or top.estimate, metric):
            cell.verdict = "noisy"
        else:
            cell.verdict = "tied"


def _is_far_behind(score: Estimate, leader: Estimate, metric: Metric) -> bool:
    is_in_percent = metric.unit == RATIO or math.isfinite(score.bounds[1])
    scale = 1 if is_in_percent else abs(leader.mean)
    return abs(score.mean - leader.mean) > max(_FAR_BEHIND * scale, 3 * (leader.margin or 0))


def places(merit: Mapping[Key, float]) -> dict[Key, int]:
    """Rank the rows of one league. A place counts only against a rival, so a lone row has none."""
    if len(merit) < 2:
        return {}
    return {key: 1 + sum(other > own for other in merit.values()) for key, own in merit.items()}


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for their number, by Holm's method."""
    order = np.argsort(p_values)
    remaining = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * remaining)
    return [min(1.0, float(p_value)) for p_value in adjusted]
