"""Decides which rows cannot be told from the best, by the paired test on new data."""

import math
from collections.abc import Callable, Mapping
from typing import Literal, TypeVar

import attrs

from dataeff_core.analysis.stats import ALPHA, Estimate
from dataeff_core.analysis.uncertainty import LEAST_REPEATS, Measured

Verdict = Literal["best", "tied", "behind", "noisy", "untested"]
"""`tied` cannot be told from the best. `noisy` cannot either, but only because its repeats scatter."""
Entrant = TypeVar("Entrant")
_FAR, _WIDE = 0.05, 0.25


@attrs.define
class Cell:
    """One score of a row, and how it stands against the best. With no rival it has no verdict."""

    estimate: Estimate
    """On this test set."""
    test_margin: float | None = None
    """Half the width of the shared test set's own 95% interval."""
    best: bool = False
    on_new_data: Estimate | None = None
    verdict: Verdict | None = None
    behind_alone: bool = False
    """The test puts it behind the best, and only the correction for many rows withholds that verdict."""


def level_among(rows: int) -> float:
    """Return the level of a test against the best of so many rows. Any might lead, so each pair counts."""
    return ALPHA / max(1, math.comb(rows, 2))


def judge(
    cells: Mapping[Entrant, Cell],
    merit: Mapping[Entrant, float],
    gap: Callable[[Entrant, Entrant], Measured | None],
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
    if not (entrants := [key for key, cell in cells.items() if cell.estimate.n >= LEAST_REPEATS]):
        return
    leader = max(entrants, key=merit.__getitem__)
    top, tested = cells[leader], []
    for key in entrants:
        if key is not leader and (lead := gap(leader, key)) and lead.p_value is not None:
            tested.append((lead.p_value if sign * lead.on_this_test_set.mean > 0 else 1, cells[key]))
    remaining = len(tested) + 1
    for p_value, cell in sorted(tested, key=lambda test: test[0]):
        if p_value < level_among(remaining):
            cell.verdict, remaining = "behind", remaining - 1
        else:
            cell.verdict = "noisy" if _is_noisy(cell.estimate, top.on_new_data or top.estimate) else "tied"
            cell.best, cell.behind_alone = cell.verdict == "tied", p_value < ALPHA
    if tested:
        top.best = not _is_noisy(top.estimate, top.estimate)
        top.verdict = "best" if top.best else "noisy"


def places(merit: Mapping[Entrant, float]) -> dict[Entrant, int]:
    """Rank the entrants of one league. A place counts only against a rival, so a lone entrant has none."""
    if len(merit) < 2:
        return {}
    return {key: 1 + sum(other > own for other in merit.values()) for key, own in merit.items()}


def _is_noisy(score: Estimate, leader: Estimate) -> bool:
    """Return whether the interval is very wide, or the score so far behind that only its scatter hides it."""
    scale = 1 if math.isfinite(score.bounds[1]) else abs(leader.mean)
    is_far_below = abs(score.mean - leader.mean) > max(_FAR * scale, 3 * (leader.margin or 0))
    return is_far_below or (score.margin or 0) > _WIDE * scale
