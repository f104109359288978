"""Means with intervals, paired tests, and measures of a curve."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np
from scipy import special  # scipy.stats alone would take half of a leaderboard's time

ALPHA = 0.05


@attrs.frozen
class Estimate:
    """A mean over `n` repeats. With one repeat its standard error is unknown."""

    mean: float
    standard_error: float | None
    n: int
    freedom: int

    @property
    def margin(self) -> float | None:
        """Half the width of the 95% interval."""
        if self.standard_error is None:
            return None
        return self.standard_error * float(special.stdtrit(self.freedom, 1 - ALPHA / 2))

    @property
    def p_value(self) -> float:
        """Of the two-sided t-test that the true mean is 0."""
        if self.standard_error is None or abs(self.mean) < 1e-12:
            return 1.0
        if self.standard_error == 0:
            return 0.0
        return 2 * float(special.stdtr(self.freedom, -abs(self.mean) / self.standard_error))

    def as_dict(self) -> dict[str, Any]:
        margin = self.margin
        low, high = (None, None) if margin is None else (self.mean - margin, self.mean + margin)
        return {"mean": self.mean, "low": low, "high": high, "repeats": self.n}


def trimmed_count(n: int, trim: int) -> int:
    """Trimming must leave three repeats, or it would hide the spread."""
    return trim if n - 2 * trim >= 3 else 0


def estimate(column: Mapping[Any, float], trim: int = 0) -> Estimate:
    return weighted_estimate([column], [1.0], trim)


def weighted_estimate(
    columns: Sequence[Mapping[Any, float]], weights: Sequence[float], trim: int = 0
) -> Estimate:
    """A weighted sum of the columns' means.

    Values of one draw are correlated, so their residuals are summed before they are squared. A trimmed mean
    takes its error from the winsorized values (Yuen, 1974).
    """
    mean, freedom = 0.0, math.inf
    residuals: dict[Hashable, float] = defaultdict(float)
    for column, weight in zip(columns, weights, strict=True):
        values = np.fromiter(column.values(), float)
        cut = trimmed_count(len(values), trim)
        kept = np.sort(values)[cut : len(values) - cut]
        mean += weight * float(kept.mean())
        freedom = min(freedom, len(kept) - 1)
        if len(kept) > 1:
            winsorized = values.clip(kept[0], kept[-1])
            scaled = weight * (winsorized - winsorized.mean()) / math.sqrt(len(kept) * (len(kept) - 1))
            for draw, residual in zip(column, scaled.tolist(), strict=True):
                residuals[draw] += residual
    error = math.sqrt(math.fsum(r * r for r in residuals.values())) if freedom else None
    return Estimate(mean, error, min(map(len, columns)), int(freedom))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected for their number."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]


def sampling_margin(share: float, n_images: int) -> float:
    """Half the width of Wilson's 95% interval for a share of a test set."""
    z2 = float(special.ndtri(1 - ALPHA / 2)) ** 2
    return math.sqrt(z2 * (share * (1 - share) * n_images + z2 / 4)) / (n_images + z2)


def area_weights(sizes: Sequence[float]) -> list[float]:
    """The trapezoid rule over log size, scaled so that a flat curve's area is its height."""
    if len(sizes) == 1:
        return [1.0]
    gaps = np.diff(np.log(sizes))
    return [float(w) for w in (np.r_[gaps, 0] + np.r_[0, gaps]) / (2 * gaps.sum())]


@attrs.frozen
class Needed:
    """A number of labels, or a bound on it where the curve ends."""

    size: float
    relation: Literal["=", "≤", ">"] = "="

    def __str__(self) -> str:
        number = f"{self.size:,.0f}" if self.size >= 10 else f"{self.size:.2g}"
        return number if self.relation == "=" else f"{self.relation} {number}"


def between(sizes: Sequence[float], values: Sequence[float], level: float) -> float:
    """Where the line between two points, over log size, is at this level."""
    return float(sizes[0] * (sizes[1] / sizes[0]) ** ((level - values[0]) / (values[1] - values[0])))


def labels_needed(sizes: Sequence[float], values: Sequence[float], target: float) -> Needed:
    """Where the curve first reaches the target."""
    for i, value in enumerate(values):
        if value >= target - 1e-12:
            return (
                Needed(between(sizes[i - 1 : i + 1], values[i - 1 : i + 1], target))
                if i
                else Needed(sizes[0], "≤")
            )
    return Needed(sizes[-1], ">")
