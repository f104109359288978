"""Compares two methods draw by draw."""

import itertools
from collections.abc import Sequence
from statistics import geometric_mean

import attrs

from dataeff_core.analysis import stats
from dataeff_core.analysis.methods import Method
from dataeff_core.analysis.ranking import higher_is_better
from dataeff_core.analysis.stats import Estimate, Needed
from dataeff_core.analysis.tracks import Row, Track, common_draws, differences, on_draws, tracks_of
from dataeff_core.base.errors import InputError
from dataeff_core.store.record import Record

LEAST_REPEATS = 3


@attrs.define
class Difference:
    """At one point, on the draws in common. `labels_ratio` is what the second needs to match the first."""

    point: bytes
    first: float
    second: float
    gap: Estimate
    p_value: float | None = None
    winner: str | None = None
    labels_ratio: Needed | None = None


@attrs.frozen
class Crossing:
    """`confirmed` means that each method wins significantly on its own side."""

    size: float
    low: float
    high: float
    ahead_after: str
    confirmed: bool


@attrs.frozen
class Contrast:
    track: Track
    metric: str
    first: Row
    second: Row
    differences: list[Difference]
    crossings: list[Crossing]

    @property
    def labels_ratio(self) -> float | None:
        """How many times the first's labels the second needs: the geometric mean where the curves overlap."""
        ratios = [
            d.labels_ratio.size for d in self.differences if d.labels_ratio and d.labels_ratio.relation == "="
        ]
        return geometric_mean(ratios) if ratios else None


def contrast_methods(
    records: Sequence[Record], first: Method, second: Method, metric: str | None
) -> list[Contrast]:
    """One contrast for each track in which the two share draws."""
    contrasts = []
    for track in tracks_of(records, split_pretraining=False):
        if first.rows_in(track) and second.rows_in(track):
            rows = first.row_in(track), second.row_in(track)
            if rows[0] is rows[1]:
                raise InputError(
                    f"Both sides name {rows[0].label}. Add a regularizer to one, as in 'lenet+sed'."
                )
            if (contrast := _compare(track, *rows, metric or track.summary["metric"])).differences:
                contrasts.append(contrast)
    if not contrasts:
        raise InputError(
            f"{first} and {second} have no draw in common{f' with the metric {metric!r}' if metric else ''}. "
            "Run both with the same dataset, protocol and seed."
        )
    return contrasts


def _compare(track: Track, first: Row, second: Row, metric: str) -> Contrast:
    found = []
    for point in track.points:
        columns = first.column(point, metric), second.column(point, metric)
        if draws := common_draws(columns):
            means = (stats.estimate(on_draws(column, draws)).mean for column in columns)
            found.append(Difference(point, next(means), next(means), stats.estimate(differences(*columns))))
    sign = 1 if higher_is_better(track, metric) else -1
    testable = [d for d in found if d.gap.n >= LEAST_REPEATS]
    for d, p_value in zip(testable, stats.holm([d.gap.p_value for d in testable]), strict=True):
        d.p_value = p_value
        d.winner = (first if sign * d.gap.mean > 0 else second).label if p_value < stats.ALPHA else None
    sizes = track.sizes
    curve = sorted(testable, key=lambda d: sizes[d.point]) if sizes and len(testable) > 1 else []
    for d in curve:
        needed = stats.labels_needed(
            [sizes[e.point] for e in curve], [sign * e.second for e in curve], sign * d.first
        )
        d.labels_ratio = Needed(needed.size / sizes[d.point], needed.relation)
    leads = [d for d in curve if abs(d.gap.mean) > 1e-12]
    stretches = [list(run) for _, run in itertools.groupby(leads, lambda d: d.gap.mean > 0)]
    crossings = []
    for before, after in itertools.pairwise(stretches):
        ends = sizes[before[-1].point], sizes[after[0].point]
        size = stats.between(ends, (before[-1].gap.mean, after[0].gap.mean), 0)
        ahead = first if sign * after[0].gap.mean > 0 else second
        confirmed = any(d.winner for d in before) and any(d.winner for d in after)
        crossings.append(Crossing(size, *ends, ahead.label, confirmed))
    return Contrast(track, metric, first, second, found, crossings)
