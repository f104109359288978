"""Compares two methods draw by draw."""

import itertools
from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

import attrs

from dataeff_core.errors import InputError
from dataeff_core.records import Record
from dataeff_core.report import stats
from dataeff_core.report.board_table import Scale
from dataeff_core.report.methods import Method
from dataeff_core.report.ranking import higher_is_better
from dataeff_core.report.stats import Estimate, Needed
from dataeff_core.report.tables import Table, Value, as_text
from dataeff_core.report.tracks import Row, Track, common_draws, differences, on_draws, tracks_of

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
class Comparison:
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

    def conclusions(self) -> list[str]:
        track, lines = self.track, []
        for row in (self.first, self.second):
            if won := [track.point_name(d.point) for d in self.differences if d.winner == row.label]:
                lines.append(f"{row.label} is better at {'; '.join(won)}.")
        if few := [track.point_name(d.point) for d in self.differences if d.p_value is None]:
            lines.append(
                f"Too few repeats in common to judge (it takes {LEAST_REPEATS}) at {'; '.join(few)}."
            )
        elif not lines:
            lines.append("No difference is significant.")
        for c in self.crossings:
            doubt = "" if c.confirmed else ", though chance could explain it"
            lines.append(
                f"The curves cross between {c.low:g} and {c.high:g} {track.unit}, near {Needed(c.size)}; "
                f"then {c.ahead_after} is ahead{doubt}."
            )
        if ratio := self.labels_ratio:
            fewer, more = (self.first, self.second) if ratio >= 1 else (self.second, self.first)
            lines.append(
                f"Where their scores overlap, {more.label} needs {max(ratio, 1 / ratio):.1f} times the "
                f"labels of {fewer.label} on average."
            )
        for row in (self.first, self.second):
            if row.failed:
                lines.append(
                    f"(!) {row.label} has {row.failed.total()} failed trials, whose draws are left out."
                )
            if row.mixes_sources():
                lines.append(f"(!) {row.label} mixes trials from different versions of the source.")
            if row.records[0]["pretrained"]:
                lines.append(f"(!) {row.label} is pre-trained.")
        return lines

    def table(self) -> Table:
        scale = Scale.fitting(value for d in self.differences for value in (d.first, d.second))
        rows = [
            [
                Value(self.track.point_label(d.point) or "all"),
                Value(str(d.gap.n)),
                Value(scale.number(d.first), d.winner == self.first.label),
                Value(scale.number(d.second), d.winner == self.second.label),
                Value(scale.interval(d.gap, "+")),
                Value("–" if d.p_value is None else "< 0.001" if d.p_value < 0.001 else f"{d.p_value:.3f}"),
                Value(f"{d.labels_ratio}×" if d.labels_ratio else "–"),
            ]
            for d in self.differences
        ]
        keys = "/".join(next(iter(self.track.points.values()))) or "point"
        caption = (
            f"A = {self.first.label}, B = {self.second.label}: {self.metric}{scale.unit} on n paired "
            "draws, the difference ± its 95% interval, and its p-value after Holm's correction."
        )
        header = [keys, "n", "A", "B", "A - B", "p", "labels B needs"]
        return Table(self.track.title, caption, header, rows, self.conclusions())

    def as_dict(self) -> dict[str, Any]:
        return {
            "track": self.track.title,
            "metric": self.metric,
            "first": self.first.label,
            "second": self.second.label,
            "points": [
                {
                    "point": self.track.points[d.point],
                    "first": d.first,
                    "second": d.second,
                    "difference": d.gap.as_dict(),
                    "p_value": d.p_value,
                    "winner": d.winner,
                    "labels_ratio": d.labels_ratio and attrs.asdict(d.labels_ratio),
                }
                for d in self.differences
            ],
            "crossings": [attrs.asdict(crossing) for crossing in self.crossings],
            "labels_ratio": self.labels_ratio,
            "conclusions": self.conclusions(),
        }

    def __str__(self) -> str:
        return as_text(self.table())


def compare_methods(
    records: Sequence[Record], first: Method, second: Method, metric: str | None
) -> list[Comparison]:
    """One comparison for each track in which the two share draws."""
    comparisons = []
    for track in tracks_of(records, split_pretraining=False):
        if first.rows_in(track) and second.rows_in(track):
            rows = first.row_in(track), second.row_in(track)
            if rows[0] is rows[1]:
                raise InputError(
                    f"Both sides name {rows[0].label}. Add a regularizer to one, as in 'lenet+sed'."
                )
            if (comparison := _compare(track, *rows, metric or track.summary["metric"])).differences:
                comparisons.append(comparison)
    if not comparisons:
        raise InputError(
            f"{first} and {second} have no draw in common{f' with the metric {metric!r}' if metric else ''}. "
            "Run both with the same dataset, protocol and seed."
        )
    return comparisons


def _compare(track: Track, first: Row, second: Row, metric: str) -> Comparison:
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
    return Comparison(track, metric, first, second, found, crossings)
