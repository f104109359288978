"""Means with intervals, and tests."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from statistics import NormalDist
from typing import Any, Self

import attrs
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
        return self.standard_error * self._margin_per_error

    @property
    def _margin_per_error(self) -> float:
        return float(scipy.special.stdtrit(self.freedom, 1 - ALPHA / 2))

    @property
    def interval(self) -> tuple[float, float] | None:
        margin = self.margin
        if margin is None:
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

    def no_narrower_than(self, other: "Estimate") -> Self:
        """Return this estimate, with its error raised where its margin is less than the other's."""
        least = other.margin or 0
        margin_per_error = self._margin_per_error
        if self.standard_error is None or self.standard_error * margin_per_error >= least:
            return self
        return attrs.evolve(self, standard_error=least / margin_per_error)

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
        ends = self.interval_at(ALPHA)
        if ends is None:
            return None
        low = min(ends[0], self.mean - self.least_margin)
        high = max(ends[1], self.mean + self.least_margin)
        return max(0, low), min(1, high)

    def interval_at(self, alpha: float) -> tuple[float, float] | None:
        if not self.standard_error:
            return None
        z = float(scipy.special.ndtri(1 - alpha / 2))
        t = float(scipy.special.stdtrit(self.freedom, 1 - alpha / 2))
        item_variance = self.mean * (1 - self.mean)
        n_items = max(self.items, item_variance / self.standard_error**2)
        further = math.sqrt(max(0, (t * self.standard_error) ** 2 - z * z * item_variance / n_items))
        down, up = (math.hypot(end - self.mean, further) for end in wilson_interval(self.mean, n_items, z))
        return max(0, self.mean - down), min(1, self.mean + up)


def wilson_interval(share: float, n_items: float, z: float = _Z) -> tuple[float, float]:
    """Return Wilson's interval for a share of `n_items`, with each end `z` standard errors away."""
    centre = (share * n_items + z**2 / 2) / (n_items + z**2)
    margin = z * math.sqrt(max(0, share * (1 - share)) * n_items + z**2 / 4) / (n_items + z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def level_among(rows: int) -> float:
    """Return the level of a test against the best of so many rows. Any might lead, so each pair counts."""
    return ALPHA / max(1, math.comb(rows, 2))


def satterthwaite_freedom(variances: Sequence[float], freedoms: Sequence[float]) -> float:
    """Return the degrees of freedom of a sum of independent variances, by Satterthwaite's formula."""
    denominator = sum(variance**2 / freedom for variance, freedom in zip(variances, freedoms, strict=True))
    return sum(variances) ** 2 / denominator if denominator else min(freedoms)


def trimmed_count(n: int, trim: int) -> int:
    """Return how many values to drop at each end: none unless three remain to show the spread."""
    return trim if n - 2 * trim >= 3 else 0


def estimate_mean(column: Mapping[Any, float], trim: int = 0) -> Estimate:
    """Estimate the mean of a column, which has a value for each draw."""
    return weighted_estimate([column], [1.0], trim)


def weighted_estimate(
    columns: Sequence[Mapping[Any, float]], weights: Sequence[float], trim: int = 0
) -> Estimate:
    """Estimate a weighted sum of the columns' means.

    Values of one draw are correlated, so their residuals are summed before they are squared. A trimmed mean
    takes its error from the winsorized values (Yuen, 1974).
    """
    mean = 0.0
    freedom = math.inf
    residuals: dict[Hashable, float] = defaultdict(float)
    for column, weight in zip(columns, weights, strict=True):
        cut = trimmed_count(len(column), trim)
        kept = sorted(column.values())[cut : len(column) - cut]
        mean += weight * math.fsum(kept) / len(kept)
        freedom = min(freedom, len(kept) - 1)
        if len(kept) < 2:
            continue
        if cut:
            column = {draw: min(max(value, kept[0]), kept[-1]) for draw, value in column.items()}
        centre = math.fsum(column.values()) / len(column)
        scale = weight / math.sqrt(len(kept) * (len(kept) - 1))
        for draw, value in column.items():
            residuals[draw] += scale * (value - centre)
    error = math.hypot(*residuals.values()) if freedom else None
    return Estimate(mean, error, n=min(map(len, columns)), freedom=int(freedom))
