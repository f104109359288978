"""Decides which rows cannot be told from the best, by a paired test."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeVar

import attrs
import numpy as np

from dataeff_core.analysis import ALPHA, LEAST_REPEATS, Estimate, Measured, level_among

Verdict = Literal["best", "tied", "behind", "noisy", "untested"]
"""`tied` cannot be told from the best. `noisy` cannot either, but only because its results scatter."""
Key = TypeVar("Key")
_FAR_BEHIND = 0.05
_WIDEST_MARGIN = 0.25


@attrs.define
class Cell:
    """One score of a row, and how it stands against the best. With no rival it has no verdict."""

    estimate: Estimate
    """On this test set."""
    on_new_data: Estimate | None
    test_margin: float | None = None
    """Half the width of the shared test set's own 95% interval."""
    verdict: Verdict | None = None
    behind_alone: bool = False
    """The test puts it behind the best, and only the correction for many rows withholds that verdict."""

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
    sign: int = 1,
) -> None:
    """Give the cells of one league their verdicts. `sign` is -1 where lower is better.

    Rows are put behind one by one, the clearest first, and the correction counts only those that remain
    (as in the model confidence set of Hansen et al., 2011). The last two meet at the level of `compare`.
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
    p_values = {}
    for key in repeated:
        lead = gap(leader, key)
        if lead and lead.p_value is not None:
            is_ahead = sign * lead.on_this_test_set.mean > 0
            p_values[key] = lead.p_value if is_ahead else 1
    top = cells[leader]
    remaining = len(p_values) + 1
    for key in sorted(p_values, key=p_values.__getitem__):
        cell = cells[key]
        if p_values[key] < level_among(remaining):
            cell.verdict = "behind"
            remaining -= 1
        else:
            cell.verdict = "noisy" if _is_noisy(cell.estimate, top.on_new_data or top.estimate) else "tied"
            cell.behind_alone = p_values[key] < ALPHA
    if p_values:
        top.verdict = "noisy" if _is_noisy(top.estimate, top.estimate) else "best"


def _is_noisy(score: Estimate, leader: Estimate) -> bool:
    """Return whether the interval is very wide, or the score so far behind that only its scatter hides it."""
    is_share = math.isfinite(score.bounds[1])
    scale = 1 if is_share else abs(leader.mean)
    is_far_behind = abs(score.mean - leader.mean) > max(_FAR_BEHIND * scale, 3 * (leader.margin or 0))
    return is_far_behind or (score.margin or 0) > _WIDEST_MARGIN * scale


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
