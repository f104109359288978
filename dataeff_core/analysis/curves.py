"""Measures of a learning curve."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import geometric_mean
from typing import Literal

import attrs
import numpy as np


def area_weights(sizes: Sequence[float]) -> list[float]:
    """Return the weights of the trapezoid rule over log size. A flat curve's area is its height."""
    if len(sizes) == 1:
        return [1.0]
    gaps = [0, *(math.log(b / a) for a, b in pairwise(sizes)), 0]
    return [(left + right) / (2 * sum(gaps)) for left, right in pairwise(gaps)]


@attrs.frozen
class Needed:
    """A number of labels, or a bound on it where the curve ends."""

    size: float
    relation: Literal["=", "≤", ">"] = "="

    def __str__(self) -> str:
        number = f"{self.size:,.0f}" if self.size >= 10 else f"{self.size:.2g}"
        return number if self.relation == "=" else f"{self.relation} {number}"


def between(sizes: Sequence[float], values: Sequence[float], level: float) -> float:
    """Return the size at which the line between two points, over log size, is at this level."""
    return float(sizes[0] * (sizes[1] / sizes[0]) ** ((level - values[0]) / (values[1] - values[0])))


def labels_needed(sizes: Sequence[float], values: Sequence[float], target: float) -> Needed:
    """Return the size at which the curve first reaches the target."""
    for i, value in enumerate(values):
        if value >= target - 1e-12:
            return (
                Needed(between(sizes[i - 1 : i + 1], values[i - 1 : i + 1], target))
                if i
                else Needed(sizes[0], "≤")
            )
    return Needed(sizes[-1], ">")


def labels_ratios(sizes: Sequence[float], first: Sequence[float], second: Sequence[float]) -> list[Needed]:
    """Return for each size how many times as many labels the second curve needs to match the first."""
    found = (labels_needed(sizes, second, value) for value in first)
    return [Needed(needed.size / size, needed.relation) for needed, size in zip(found, sizes, strict=True)]


def mean_ratio(ratios: Sequence[Needed]) -> Needed:
    """Return the geometric mean. It is a bound where some ratios are, unless they point both ways."""
    bounds = {ratio.relation for ratio in ratios} - {"="}
    return Needed(geometric_mean(ratio.size for ratio in ratios), bounds.pop() if len(bounds) == 1 else "=")


def typical_ratio(ratios: Sequence[Needed]) -> Needed:
    """Return the geometric mean where the curves overlap, or that of the bounds where they never do."""
    return mean_ratio([ratio for ratio in ratios if ratio.relation == "="] or ratios)


@attrs.frozen
class DescriptionLength:
    """Two lengths in nats (Whitney et al., 2020). Until `is_reached`, the surplus is a lower bound."""

    minimum: float
    surplus: float
    epsilon: float
    is_reached: bool


def description_length(
    sizes: Sequence[float], losses: Sequence[float], n_classes: int, epsilon: float
) -> DescriptionLength:
    """Each further label is coded by the model of the largest smaller size; the first ones by guessing."""
    steps, before = np.diff([0, *sizes]), np.array([math.log(n_classes), *losses[:-1]])
    surplus = float(steps @ np.maximum(before - epsilon, 0))
    return DescriptionLength(float(steps @ before), surplus, epsilon, losses[-1] <= epsilon)
