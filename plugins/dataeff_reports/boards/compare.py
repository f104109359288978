"""Compares two methods draw by draw."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import geometric_mean

import attrs

from dataeff_core import InputError, Record
from dataeff_core.analysis import (
    LEAST_REPEATS,
    Estimate,
    Measured,
    Row,
    Track,
    estimate_mean,
    paired_draws,
)
from dataeff_reports.boards.cost import Cost, cost_of
from dataeff_reports.boards.curves import ROUNDING, Needed, gap, labels_ratios, size_between
from dataeff_reports.boards.methods import TypedMethod, encoder_of
from dataeff_reports.boards.pools import NO_POOL
from dataeff_reports.boards.ranking import sign_of


@attrs.define(kw_only=True)
class Difference:
    """Two methods at one point, on their draws in common."""

    point: bytes
    first: float
    second: float
    measured: Measured
    winner: str | None
    """The label of the better row, if the gap is real."""
    labels_ratio: Needed | None = None
    """How many times as many labels the second needs to match the first."""

    @property
    def gap(self) -> Estimate:
        """The difference on this test set."""
        return self.measured.on_this_test_set

    @property
    def on_new_data(self) -> Estimate | None:
        return self.measured.on_new_data

    @property
    def p_value(self) -> float | None:
        return self.measured.p_value


@attrs.frozen(kw_only=True)
class Crossing:
    """Where the lead changes hands. `confirmed` means that each method wins significantly on its own side."""

    size: float
    low: float
    high: float
    ahead_after: str
    confirmed: bool


@attrs.frozen(kw_only=True)
class RowContrast:
    """Two rows of one track, point by point."""

    track: Track
    metric: str
    first: Row
    second: Row
    differences: list[Difference]
    crossings: list[Crossing] = attrs.Factory(list)
    overall: Measured | None = None
    """The difference in area, over the points in common."""
    costs: Sequence[Cost] = ()
    """What one repeat of those points costs the first, and the second."""

    @property
    def labels_ratio(self) -> float | None:
        """How many times the first's labels the second needs: the geometric mean where the curves overlap."""
        ratios = (difference.labels_ratio for difference in self.differences)
        exact = [ratio.size for ratio in ratios if ratio and ratio.relation == "="]
        return geometric_mean(exact) if exact else None


def winner_of(measured: Measured, first: Row, second: Row, sign: int) -> str | None:
    """Return the label of the better row, if their difference is real. `sign` is -1 where lower is better."""
    if not measured.is_real:
        return None
    return first.label if sign * measured.on_this_test_set.mean > 0 else second.label


def contrast_methods(
    tracks: Iterable[Track], first: TypedMethod, second: TypedMethod, metric: str | None
) -> list[RowContrast]:
    """Return a contrast for each track in which the two share draws."""
    contrasts = []
    named_twice = None
    for track in tracks:
        for ours, theirs in _pairs(track, first, second):
            if ours is theirs:  # one method twice asks what the pool changes
                named_twice = ours.label
                theirs = next((row for row in track.rows if row.label == ours.label + NO_POOL), ours)
            if ours is not theirs and not (ours.is_borrowed and theirs.is_borrowed):
                contrasts.append(_contrast(track, ours, theirs, metric or track.summary["metric"]))
    if named_twice and not contrasts:
        raise InputError(
            f"Both sides name {named_twice}. Add a regularizer or a selector to one: a+b, or a@b."
        )
    contrasts = [contrast for contrast in contrasts if contrast.differences]
    if not contrasts:
        with_metric = f" with the metric {metric!r}" if metric else ""
        raise InputError(
            f"{first} and {second} have no draw in common{with_metric}. "
            "Run both with the same dataset and seed, and the same version of one protocol."
        )
    return contrasts


def _pairs(track: Track, first: TypedMethod, second: TypedMethod) -> Iterator[tuple[Row, Row]]:
    """Yield the two rows that are meant. Two heads give a pair for each encoder."""
    groups: dict[str, dict[Row, Record]] = defaultdict(dict)
    for row in track.rows:
        encoder = str(encoder_of(row.records[0])) if first.is_head and second.is_head else ""
        groups[encoder][row] = row.records[0]
    for group in groups.values():
        ours = {row: trial for row, trial in group.items() if first.matches(trial)}
        theirs = {row: trial for row, trial in group.items() if second.matches(trial)}
        if ours and theirs:
            yield first.choose(ours, track.title), second.choose(theirs, track.title)


def _contrast(track: Track, first: Row, second: Row, metric: str) -> RowContrast:
    sign = sign_of(track, metric)
    differences = []
    for point in track.points:
        measured = gap(track, first, second, [point], metric)
        if measured:
            ours, theirs = _paired_means(track, [first, second], point, metric)
            winner = winner_of(measured, first, second, sign)
            differences.append(
                Difference(point=point, first=ours, second=theirs, measured=measured, winner=winner)
            )
    curve = {
        track.sizes[d.point]: d for d in differences if d.point in track.sizes and d.gap.n >= LEAST_REPEATS
    }
    if len(curve) > 1:
        our_curve = {size: sign * difference.first for size, difference in curve.items()}
        their_curve = {size: sign * difference.second for size, difference in curve.items()}
        for size, ratio in labels_ratios(our_curve, their_curve).items():
            curve[size].labels_ratio = ratio
    if_above, if_below = (first, second) if sign > 0 else (second, first)
    area_points = [difference.point for difference in differences if difference.point != track.zero_point]
    return RowContrast(
        track=track,
        metric=metric,
        first=first,
        second=second,
        differences=differences,
        crossings=list(_crossings(curve, if_above.label, if_below.label)),
        overall=gap(track, first, second, area_points, metric) if area_points else None,
        costs=[cost_of(row, [each.point for each in differences]) for row in (first, second)],
    )


def _paired_means(track: Track, rows: Sequence[Row], point: bytes, metric: str) -> list[float]:
    draws = paired_draws(rows, point, metric)
    columns = [row.column(point, metric) for row in rows]
    trim = track.summary["trim"]
    return [estimate_mean({draw: column[draw] for draw in draws}, trim).mean for column in columns]


def _crossings(curve: dict[float, Difference], if_above: str, if_below: str) -> Iterator[Crossing]:
    """Yield the places where the difference changes its sign. The labels are of the row that then leads."""
    gaps = {size: curve[size].gap.mean for size in sorted(curve) if abs(curve[size].gap.mean) > ROUNDING}
    stretches = [list(sizes) for _, sizes in itertools.groupby(gaps, lambda size: gaps[size] > 0)]
    for before, after in itertools.pairwise(stretches):
        low, high = before[-1], after[0]
        yield Crossing(
            size=size_between([low, high], [gaps[low], gaps[high]], level=0),
            low=low,
            high=high,
            ahead_after=if_above if gaps[high] > 0 else if_below,
            confirmed=all(any(curve[size].winner for size in stretch) for stretch in (before, after)),
        )
