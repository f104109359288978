"""How a table writes its numbers."""

import math
from collections.abc import Iterable

import attrs

from dataeff_core import Metric
from dataeff_core.analysis import Estimate
from dataeff_core.contract import FRACTION

_NEAR_AN_END = 0.06


@attrs.frozen
class Scale:
    """Writes numbers. Fractions become percentages, with more digits near 0 and 100."""

    factor: int
    digits: int
    named_unit: str = ""

    @classmethod
    def fitting(cls, values: Iterable[float], metric: Metric) -> "Scale":
        values = list(values)
        if not metric.is_share(values):
            return cls(factor=1, digits=3, named_unit="" if metric.unit == FRACTION else metric.unit)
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

    def number(self, value: float, sign: str = "") -> str:
        return f"{value * self.factor:{sign}z.{self.digits}f}"

    def interval(self, estimate: Estimate, sign: str = "") -> str:
        """Write the mean ± its margin, or with the interval's ends where that is lopsided."""
        mean = self.number(estimate.mean, sign)
        ends, margin = estimate.interval, estimate.margin
        if ends is None or margin is None:
            return mean
        is_even = all(math.isclose(abs(end - estimate.mean), margin) for end in ends)
        if is_even or margin < 1e-9:
            return f"{mean} ±{self.number(margin)}"
        return f"{mean} ({self.span(estimate, sign)})"

    def span(self, estimate: Estimate | None, sign: str = "") -> str:
        ends = estimate.interval if estimate else None
        return " to ".join(self.number(end, sign) for end in ends) if ends else "–"


PERCENT = Scale(factor=100, digits=1)
