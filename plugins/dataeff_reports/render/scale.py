"""How a table names its metric and writes its numbers."""

import math
from collections.abc import Iterable
from statistics import median

import attrs

from dataeff_core import Metric
from dataeff_core.analysis import Estimate
from dataeff_core.contract import FRACTION, RATIO

_NEAR_AN_END = 0.06
_MOST_DIGITS = 6
"""Numbers that need more digits before or after their point get an exponent."""
_WILD = 1e8
"""So does a single one of this size, such as the R² of a fit that went wrong."""
_METRIC_NAMES = {
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "spearman": "Spearman's ρ",
    "f1": "F1",
    "auroc": "AUROC",
    "ece": "ECE",
}


def metric_name(metric: str) -> str:
    """Return a metric's name as a reader knows it, such as "micro F1" for `micro_f1`."""
    return " ".join(_METRIC_NAMES.get(word, word) for word in metric.split("_"))


@attrs.frozen
class Scale:
    """Writes numbers. Fractions and ratios become percentages, and others keep three or four figures."""

    factor: int
    digits: int
    named_unit: str = ""
    has_exponent: bool = False

    @classmethod
    def fitting(cls, values: Iterable[float], metric: Metric) -> "Scale":
        values = list(values)
        if metric.unit == RATIO:
            return cls(factor=100, digits=1)
        if not metric.is_share(values):
            typical = median([abs(value) for value in values if value] or [1])
            exponent = math.floor(math.log10(typical))
            digits = max(0, 3 - exponent) if exponent >= 0 else 2 - exponent
            return cls(
                factor=1,
                digits=digits,
                named_unit="" if metric.unit == FRACTION else metric.unit,
                has_exponent=max(digits, exponent + 1) > _MOST_DIGITS,
            )
        is_near_an_end = any(0 < min(value, 1 - value) < _NEAR_AN_END for value in values)
        return cls(factor=100, digits=2 if is_near_an_end else 1)

    @property
    def is_percent(self) -> bool:
        return self.factor == 100

    @property
    def unit(self) -> str:
        """What follows a metric's name, as in "accuracy (%)"."""
        unit = "%" if self.is_percent else self.named_unit
        return f" ({unit})" if unit else ""

    def heading(self, metric: str) -> str:
        """Return a metric's name with its unit, as in "R² (%)"."""
        return metric_name(metric) + self.unit

    def number(self, value: float, sign: str = "") -> str:
        shown = value * self.factor
        if self.has_exponent or abs(shown) >= _WILD:
            return f"{shown:{sign}z.2e}"
        return f"{shown:{sign}z.{self.digits}f}"

    def interval(self, estimate: Estimate, sign: str = "") -> str:
        """Write the mean ± its margin, or with the interval's ends where that is lopsided."""
        margin = estimate.margin or 0
        distances = [abs(end - estimate.mean) for end in estimate.interval or ()]
        is_even = all(math.isclose(distance, margin, rel_tol=1e-6) for distance in distances)
        if is_even or margin < 1e-9:
            return self.with_margin(estimate, sign)
        return f"{self.number(estimate.mean, sign)} ({self.span(estimate, sign)})"

    def with_margin(self, estimate: Estimate, sign: str = "") -> str:
        """Write the mean ± its margin, if it has one."""
        mean = self.number(estimate.mean, sign)
        return mean if estimate.margin is None else f"{mean} ±{self.number(estimate.margin)}"

    def span(self, estimate: Estimate | None, sign: str = "") -> str:
        ends = estimate.interval if estimate else None
        return " to ".join(self.number(end, sign) for end in ends) if ends else "–"


PERCENT = Scale(factor=100, digits=1)
