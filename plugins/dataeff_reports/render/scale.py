"""How a table writes its numbers."""

import math
from collections.abc import Iterable

import attrs

from dataeff_core import Metric
from dataeff_core.analysis import Estimate, is_a_share
from dataeff_core.contract import FRACTION


@attrs.frozen
class Scale:
    """Writes numbers. Fractions become percentages, with more digits near 0 and 100."""

    factor: int
    digits: int
    named_unit: str = ""

    @classmethod
    def fitting(cls, values: Iterable[float], metric: Metric | None = None) -> "Scale":
        values, metric = list(values), metric or Metric()
        if not is_a_share(metric, values):
            return cls(1, 3, "" if metric.unit == FRACTION else metric.unit)
        return cls(100, 2 if any(0 < min(value, 1 - value) < 0.06 for value in values) else 1)

    @property
    def unit(self) -> str:
        return " (%)" if self.factor == 100 else self.named_unit and f" ({self.named_unit})"

    def number(self, value: float, sign: str = "") -> str:
        return f"{value * self.factor:{sign}z.{self.digits}f}"

    def interval(self, estimate: Estimate, sign: str = "") -> str:
        """Write the mean ± its margin, or with the interval's ends where that is lopsided."""
        mean, ends, margin = self.number(estimate.mean, sign), estimate.interval, estimate.margin
        if ends is None or margin is None:
            return mean
        if (
            math.isclose(ends[1] - estimate.mean, margin) and math.isclose(estimate.mean - ends[0], margin)
        ) or margin < 1e-9:
            return f"{mean} ±{self.number(margin)}"
        return f"{mean} ({self.span(estimate, sign)})"

    def span(self, estimate: Estimate | None, sign: str = "") -> str:
        ends = estimate and estimate.interval
        return " to ".join(self.number(end, sign) for end in ends) if ends else "–"
