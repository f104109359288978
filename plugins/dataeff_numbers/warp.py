"""A logarithmic scale for skewed labels, such as prices and counts."""

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_tables.states import PlainData

_STRENGTHS = (0.25, 0.5, 1, 2, 4, 8, 16, 32, -0.25, -0.5, -1, -2, -4)
_COST_OF_ANY, _COST_OF_STRENGTH = 4.0, 2.0
"""Minus twice the log prior of a warp: of having one at all, and for each unit of log(1 + strength)."""
_MOST_STRETCH_OF_TIES = 2.0


@attrs.frozen(eq=False, kw_only=True)
class Warp(PlainData):
    """The rising map log(1 + strength · (value − end)) / strength, standardized.

    A positive strength pulls in a long upper tail, and a negative one a long lower tail. 0 changes nothing.
    """

    strength: float = 0.0
    end: float = 0.0
    """The last value on the side of the short tail."""
    centre: float = 0.0
    scale: float = 1.0
    reach: float = 0.0
    """The logarithm at the last value of the long tail."""

    @classmethod
    def of(cls, values: Array, strength: float) -> "Warp":
        end = values.min() if strength > 0 else values.max()
        logs = np.log1p(strength * (values - end))
        bent = logs / strength
        return cls(strength=strength, end=end, centre=bent.mean(), scale=bent.std(), reach=logs.max())

    def apply(self, values: Array) -> Array:
        if not self.strength:
            return values
        bent = np.log1p(self.strength * (values - self.end)) / self.strength
        return np.asarray((bent - self.centre) / self.scale)

    def undo(self, warped: Array, slack: float = 0.0) -> Array:
        """Return the values. From `slack` beyond the labels' reach it goes on straight, so none explodes."""
        if not self.strength:
            return warped
        logs = self.strength * (self.centre + self.scale * warped)
        bounded = logs.clip(max=self.reach + slack)
        return np.asarray(self.end + (np.expm1(bounded) + np.exp(bounded) * (logs - bounded)) / self.strength)

    def log_slopes(self, values: Array) -> Array:
        return np.asarray(-np.log1p(self.strength * (values - self.end)) - np.log(self.scale))


def likeliest_warp(values: Array, rows: Array, precision: Array) -> Warp:
    """Return the warp that best explains the values in `rows`, given their precision up to a factor."""
    sample = values[rows]
    if not np.ptp(sample):
        return Warp()

    def cost(warp: Warp) -> float:
        warped = warp.apply(sample)
        misfit = (len(sample) - 1) * np.log(warped @ precision @ warped) - 2 * warp.log_slopes(sample).sum()
        prior = _COST_OF_ANY + _COST_OF_STRENGTH * np.log1p(abs(warp.strength)) if warp.strength else 0
        return float(misfit + prior)

    warps = [Warp.of(values, strength) for strength in _STRENGTHS if not _stretches_ties(sample, strength)]
    return min([Warp(), *warps], key=cost)


def _stretches_ties(values: Array, strength: float) -> bool:
    """Whether a warp would set equal values at the short end far apart from the next, as with many zeros.

    The likelihood takes labels for continuous, and would grow without bound from that.
    """
    ordered = np.sort(strength * values)
    n_tied = np.sum(ordered == ordered[0])
    next_ones = ordered[min(2 * n_tied, len(ordered)) - 1]
    return bool(n_tied > 1 and next_ones - ordered[0] > _MOST_STRETCH_OF_TIES)
