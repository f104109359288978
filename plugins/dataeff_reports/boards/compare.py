"""Compares two methods draw by draw."""

import itertools
from collections.abc import Iterable
from statistics import geometric_mean

import attrs

from dataeff_core import InputError
from dataeff_core.analysis import (
    LEAST_REPEATS,
    NO_POOL,
    Estimate,
    Measured,
    Needed,
    Row,
    Track,
    between,
    estimate_mean,
    gap,
    labels_ratios,
    on_draws,
    paired_draws,
)
from dataeff_reports.boards.methods import Method
from dataeff_reports.boards.ranking import higher_is_better


@attrs.define
class Difference:
    """Two methods at one point, on their draws in common.

    `gap` is on this test set; `p_value` and `winner` are on new data. `labels_ratio` is how many times as
    many labels the second needs to match the first.
    """

    point: bytes
    first: float
    second: float
    gap: Estimate
    p_value: float | None = None
    winner: str | None = None
    labels_ratio: Needed | None = None
    on_new_data: Estimate | None = None


@attrs.frozen
class Crossing:
    """Where the lead changes hands. `confirmed` means that each method wins significantly on its own side."""

    size: float
    low: float
    high: float
    ahead_after: str
    confirmed: bool


@attrs.frozen
class Contrast:
    """Two rows of one track, point by point."""

    track: Track
    metric: str
    first: Row
    second: Row
    differences: list[Difference]
    crossings: list[Crossing]
    overall: Measured | None = None
    """The difference in area, over the points in common."""

    @property
    def labels_ratio(self) -> float | None:
        """How many times the first's labels the second needs: the geometric mean where the curves overlap."""
        ratios = [
            d.labels_ratio.size for d in self.differences if d.labels_ratio and d.labels_ratio.relation == "="
        ]
        return geometric_mean(ratios) if ratios else None


def contrast_methods(
    tracks: Iterable[Track], first: Method, second: Method, metric: str | None
) -> list[Contrast]:
    """Return a contrast for each track in which the two share draws."""
    contrasts, twice = [], None
    for track in tracks:
        if not (first.rows_in(track) and second.rows_in(track)):
            continue
        ours, theirs = first.row_in(track), second.row_in(track)
        if ours is theirs:  # one method twice asks what the pool changes
            twice = ours.label
            theirs = next((row for row in track.rows if row.label == twice + NO_POOL), ours)
        if ours is not theirs and not (ours.is_borrowed and theirs.is_borrowed):
            contrasts.append(_compare(track, ours, theirs, metric or track.summary["metric"]))
    if not contrasts and twice:
        raise InputError(f"Both sides name {twice}. Add a regularizer or a selector to one: a+b, or a@b.")
    if not any(contrast.differences for contrast in contrasts):
        raise InputError(
            f"{first} and {second} have no draw in common{f' with the metric {metric!r}' if metric else ''}. "
            "Run both with the same dataset and seed, and the same version of one protocol."
        )
    return [contrast for contrast in contrasts if contrast.differences]


def difference_at(
    point: bytes, a: float, b: float, measured: Measured, if_above: Row, if_below: Row
) -> Difference:
    """Return the difference of `a` and `b`, with the row that wins if it is really above or below 0."""
    here = measured.on_this_test_set
    winner = (if_above if here.mean > 0 else if_below).label if measured.is_real else None
    return Difference(point, a, b, here, measured.p_value, winner, None, measured.on_new_data)


def _compare(track: Track, first: Row, second: Row, metric: str) -> Contrast:
    found, sign = [], 1 if higher_is_better(track, metric) else -1
    for point in track.points:
        if measured := gap(track, first, second, [point], metric):
            draws, trim = set(paired_draws([first, second], point, metric)), track.summary["trim"]
            a, b = (
                estimate_mean(on_draws(row.column(point, metric), draws), trim).mean
                for row in (first, second)
            )
            found.append(difference_at(point, a, b, measured, *(first, second)[::sign]))
    sizes, repeated = track.sizes, [d for d in found if d.gap.n >= LEAST_REPEATS]
    curve = sorted(repeated, key=lambda d: sizes[d.point]) if sizes and len(repeated) > 1 else []
    heights = [sign * d.first for d in curve], [sign * d.second for d in curve]
    for d, ratio in zip(curve, labels_ratios([sizes[d.point] for d in curve], *heights), strict=True):
        d.labels_ratio = ratio
    leads = [d for d in curve if abs(d.gap.mean) > 1e-12]
    stretches = [list(run) for _, run in itertools.groupby(leads, lambda d: d.gap.mean > 0)]
    crossings = []
    for before, after in itertools.pairwise(stretches):
        ends = sizes[before[-1].point], sizes[after[0].point]
        size = between(ends, (before[-1].gap.mean, after[0].gap.mean), 0)
        ahead = first if sign * after[0].gap.mean > 0 else second
        confirmed = any(d.winner for d in before) and any(d.winner for d in after)
        crossings.append(Crossing(size, *ends, ahead.label, confirmed))
    overall = gap(track, first, second, [d.point for d in found], metric) if found else None
    return Contrast(track, metric, first, second, found, crossings, overall)
