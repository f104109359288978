"""Measures of a learning curve."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import geometric_mean
from typing import Literal

import attrs
import numpy as np

from dataeff_core.analysis import Measured, Row, Term, Track, estimate_mean, measure
from dataeff_core.store import sampling_of

ROUNDING = 1e-12
"""Scores that differ by less are equal."""


def area_weights(sizes: Sequence[float]) -> list[float]:
    """Return the weights of the trapezoid rule over log size. A flat curve's area is its height."""
    if len(sizes) == 1:
        return [1.0]
    steps = [0, *(math.log(larger / smaller) for smaller, larger in pairwise(sizes)), 0]
    return [(left + right) / (2 * sum(steps)) for left, right in pairwise(steps)]


def area_terms(track: Track, row: Row, points: Sequence[bytes], sign: float = 1) -> list[Term]:
    """Return the terms of the area under the row's curve, or of the mean where the points form no curve."""
    if track.sizes and len(points) > 1:
        points = sorted(points, key=track.sizes.__getitem__)
        weights = area_weights([track.sizes[point] for point in points])
    else:
        weights = [1 / len(points)] * len(points)
    return [Term(row, point, sign * weight) for point, weight in zip(points, weights, strict=True)]


def gap(track: Track, first: Row, second: Row, points: Sequence[bytes], metric: str) -> Measured | None:
    """Measure the first row's area less the second's."""
    return measure([*area_terms(track, first, points), *area_terms(track, second, points, sign=-1)], metric)


def mean_curve(track: Track, row: Row, metric: str) -> dict[float, float]:
    """Return the row's mean at each size that it has, from the smallest up."""
    columns = {size: row.column(point, metric) for point, size in track.sizes.items()}
    trim = track.summary["trim"]
    return {size: estimate_mean(columns[size], trim).mean for size in sorted(columns) if columns[size]}


@attrs.frozen
class Needed:
    """A number of labels, or a bound on it where the curve ends."""

    size: float
    relation: Literal["=", "≤", ">"] = "="

    def __str__(self) -> str:
        number = f"{self.size:,.0f}" if self.size >= 10 else f"{self.size:.2g}"
        return number if self.relation == "=" else f"{self.relation} {number}"


def size_between(sizes: Sequence[float], values: Sequence[float], level: float) -> float:
    """Return the size at which the line between two points, over log size, is at this level."""
    share_of_step = (level - values[0]) / (values[1] - values[0])
    return float(sizes[0] * (sizes[1] / sizes[0]) ** share_of_step)


def labels_needed(curve: Mapping[float, float], target: float) -> Needed:
    """Return the size at which a curve first reaches the target."""
    sizes = sorted(curve)
    if curve[sizes[0]] >= target - ROUNDING:
        return Needed(sizes[0], "≤")
    for below, above in pairwise(sizes):
        if curve[above] >= target - ROUNDING:
            return Needed(size_between([below, above], [curve[below], curve[above]], target))
    return Needed(sizes[-1], ">")


def labels_ratios(first: Mapping[float, float], second: Mapping[float, float]) -> dict[float, Needed]:
    """Return for each size of the first curve how many times as many labels the second needs to match it."""
    ratios = {}
    for size, score in first.items():
        needed = labels_needed(second, score)
        is_exact = abs(second[min(second)] - score) < ROUNDING  # to equal its first score is no bound
        ratios[size] = Needed(needed.size / size, "=" if is_exact else needed.relation)
    return ratios


def mean_ratio(ratios: Sequence[Needed]) -> Needed:
    """Return the geometric mean. It is a bound where some ratios are, unless they point both ways."""
    bounds = {ratio.relation for ratio in ratios} - {"="}
    relation = bounds.pop() if len(bounds) == 1 else "="
    return Needed(geometric_mean(ratio.size for ratio in ratios), relation)


def typical_ratio(ratios: Sequence[Needed]) -> Needed:
    """Return the geometric mean where the curves overlap, or that of the bounds where they never do.

    If the first curve ever falls below all of the second, every size counts, so that no loss is left out.
    """
    exact = [ratio for ratio in ratios if ratio.relation == "="]
    falls_below = any(ratio.relation == "≤" for ratio in ratios)
    return mean_ratio(exact if exact and not falls_below else ratios)


@attrs.frozen(kw_only=True)
class DescriptionLength:
    """Two lengths in nats (Whitney et al., 2020). Until `is_reached`, the surplus is a lower bound."""

    minimum: float
    surplus: float
    epsilon: float
    is_reached: bool


def description_length(track: Track, row: Row, epsilon: float) -> DescriptionLength | None:
    """Return a row's description lengths, if it has every size. Shorter curves would not be comparable.

    Each further label is coded by the model of the largest smaller size, and the first ones by guessing.
    """
    points = sorted(track.sizes, key=track.sizes.__getitem__)
    columns = [row.column(point, "log_loss") for point in points]
    if not points or not all(columns):
        return None
    trials = [row.finished[point][next(iter(column))] for point, column in zip(points, columns, strict=True)]
    n_classes = sampling_of(trials[0])["classes"]
    if not n_classes:
        return None
    losses = [estimate_mean(column).mean for column in columns]
    new_labels = np.diff([0, *(trial["n_train"] for trial in trials)])
    loss_before = np.array([math.log(n_classes), *losses[:-1]])
    return DescriptionLength(
        minimum=float(new_labels @ loss_before),
        surplus=float(new_labels @ np.maximum(loss_before - epsilon, 0)),
        epsilon=epsilon,
        is_reached=losses[-1] <= epsilon,
    )
