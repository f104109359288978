"""Means with intervals, and tests."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from statistics import NormalDist
from typing import Any

import attrs
import numpy as np
import scipy  # it loads `special` at the first use, which listing and workers never reach

ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)


@attrs.frozen
class Estimate:
    """A mean over `n` repeats, which cannot leave its `bounds`. With one repeat its error is unknown."""

    mean: float
    standard_error: float | None
    n: int
    freedom: float
    bounds: tuple[float, float] = (-math.inf, math.inf)

    @property
    def margin(self) -> float | None:
        """Half the width of the 95% t-interval, before it is cut at the bounds."""
        if self.standard_error is None:
            return None
        return self.standard_error * float(scipy.special.stdtrit(self.freedom, 1 - ALPHA / 2))

    @property
    def interval(self) -> tuple[float, float] | None:
        if (margin := self.margin) is None:
            return None
        return max(self.mean - margin, self.bounds[0]), min(self.mean + margin, self.bounds[1])

    @property
    def is_testable(self) -> bool:
        """Whether it has a spread. Repeats that agree exactly do not show how far they could differ."""
        return self.standard_error is not None and self.standard_error > 1e-12

    @property
    def p_value(self) -> float:
        """The p-value of the two-sided t-test that the true mean is 0; 1 where there is no test."""
        if not (self.standard_error and self.is_testable):
            return 1.0
        return 2 * float(scipy.special.stdtr(self.freedom, -abs(self.mean) / self.standard_error))

    def as_dict(self) -> dict[str, Any]:
        low, high = self.interval or (None, None)
        return {"mean": self.mean, "low": low, "high": high, "repeats": self.n}


@attrs.frozen
class Share(Estimate):
    """A share of some `items`. Its interval is Wilson's, widened by what further variance it has."""

    items: float = 1.0
    least_margin: float = 0.0
    """The 95% interval reaches at least this far to each side."""

    @property
    def interval(self) -> tuple[float, float] | None:
        if not (ends := self.interval_at(ALPHA)):
            return None
        low, high = self.mean - self.least_margin, self.mean + self.least_margin
        return max(0, min(ends[0], low)), min(1, max(ends[1], high))

    def interval_at(self, alpha: float) -> tuple[float, float] | None:
        if not self.standard_error:
            return None
        z, t = (
            float(scipy.special.ndtri(1 - alpha / 2)),
            float(scipy.special.stdtrit(self.freedom, 1 - alpha / 2)),
        )
        spread = self.mean * (1 - self.mean)
        count = max(self.items, spread / self.standard_error**2)
        further = math.sqrt(max(0, (t * self.standard_error) ** 2 - z * z * spread / count))
        down, up = (math.hypot(end - self.mean, further) for end in wilson_interval(self.mean, count, z))
        return max(0, self.mean - down), min(1, self.mean + up)


def trimmed_count(n: int, trim: int) -> int:
    """Return how many values to drop at each end: none unless three remain to show the spread."""
    return trim if n - 2 * trim >= 3 else 0


def estimate_mean(column: Mapping[Any, float], trim: int = 0) -> Estimate:
    return weighted_estimate([column], [1.0], trim)


def weighted_estimate(
    columns: Sequence[Mapping[Any, float]], weights: Sequence[float], trim: int = 0
) -> Estimate:
    """Estimate a weighted sum of the columns' means.

    Values of one draw are correlated, so their residuals are summed before they are squared. A trimmed mean
    takes its error from the winsorized values (Yuen, 1974).
    """
    mean, freedom = 0.0, math.inf
    residuals: dict[Hashable, float] = defaultdict(float)
    for column, weight in zip(columns, weights, strict=True):
        cut = trimmed_count(len(column), trim)
        kept = sorted(column.values())[cut : len(column) - cut]
        mean += weight * math.fsum(kept) / len(kept)
        freedom = min(freedom, len(kept) - 1)
        if len(kept) > 1:
            winsorized = (
                {draw: min(max(value, kept[0]), kept[-1]) for draw, value in column.items()}
                if cut
                else column
            )
            centre, scale = (
                math.fsum(winsorized.values()) / len(column),
                weight / math.sqrt(len(kept) * (len(kept) - 1)),
            )
            for draw, value in winsorized.items():
                residuals[draw] += scale * (value - centre)
    error = math.sqrt(math.fsum(r * r for r in residuals.values())) if freedom else None
    return Estimate(mean, error, min(map(len, columns)), int(freedom))


def independent_sum(terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    """Return the weighted sum of independent estimates, with Satterthwaite's degrees of freedom."""
    mean, n = math.fsum(weight * each.mean for weight, each in terms), min(each.n for _, each in terms)
    low, high = (sum(weight * each.bounds[end] for weight, each in terms) for end in (0, 1))
    if any(each.standard_error is None for _, each in terms):
        return Estimate(mean, None, n, 0, (low, high))
    variances = [((weight * (each.standard_error or 0)) ** 2, each.freedom) for weight, each in terms]
    total, doubt = sum(v for v, _ in variances), sum(v * v / freedom for v, freedom in variances)
    return Estimate(mean, math.sqrt(total), n, total**2 / doubt if doubt else n - 1, (low, high))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for their number, by Holm's method."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]


def wilson_interval(share: float, n_items: float, z: float = _Z) -> tuple[float, float]:
    """Return Wilson's interval for a share of `n_items`, with each end `z` standard errors away."""
    centre = (share * n_items + z**2 / 2) / (n_items + z**2)
    margin = z * math.sqrt(max(0, share * (1 - share)) * n_items + z**2 / 4) / (n_items + z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def sampling_margin(share: float, n_images: int) -> float:
    """Return half the width of Wilson's 95% interval for a share of a test set."""
    low, high = wilson_interval(share, n_images)
    return (high - low) / 2
