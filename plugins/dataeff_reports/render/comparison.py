"""A comparison of two methods, in words and as a table."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import attrs

from dataeff_core.analysis import ALPHA, LEAST_REPEATS, Measured, Row, level_among
from dataeff_reports.benchmarks.averages import GapOverTasks
from dataeff_reports.benchmarks.contest import SCORE
from dataeff_reports.benchmarks.scoreboard import pretraining_notes
from dataeff_reports.boards.compare import Difference, RowContrast
from dataeff_reports.boards.curves import Needed
from dataeff_reports.boards.notes import Disclosures, as_sentences
from dataeff_reports.boards.ranking import MIXED, sign_of
from dataeff_reports.boards.significance import holm
from dataeff_reports.render.board_table import trimming_notes
from dataeff_reports.render.export import flat_row, interval_ends
from dataeff_reports.render.marks import time_text
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.table import EMPTY, ReportTable, Value, non_empty
from dataeff_reports.render.tables import render
from dataeff_reports.render.terminal import as_text
from dataeff_reports.render.verdict import lead_sentence

if TYPE_CHECKING:
    import pandas as pd

_LEAST_SECONDS = 0.1
_LARGE_TABLE = 20
"""A gap that would stand out among this many rows needs no caution."""
_ADVANTAGES = {
    "pretrained": "is pre-trained",
    "uses_class_names": "is told the classes' names",
    "transductive": "adapts to the test set",
}


@attrs.frozen(kw_only=True)
class Comparison(RowContrast):
    """Two rows of one track, point by point. It prints as a table with its conclusions."""

    disclosures: Sequence[str] = ()
    """What a benchmark discloses about the two methods."""

    @classmethod
    def of(cls, contrast: RowContrast, disclosures: Disclosures) -> Self:
        """Word a contrast."""
        sentences = as_sentences(disclosures.about([contrast.first.records[0], contrast.second.records[0]]))
        return cls(**attrs.asdict(contrast, recurse=False), disclosures=sentences)

    def conclusions(self) -> list[str]:
        """Return the findings as sentences."""
        return [*self._findings(), *self._among_many(), *self._times(), *self.disclosures]

    def _among_many(self) -> Iterator[str]:
        """Say from how large a table a pair with so clear a gap could be picked by chance."""
        p_value = self.overall.p_value if self.overall else None
        if p_value is not None and level_among(_LARGE_TABLE) <= p_value < ALPHA:
            rows = next(count for count in range(3, _LARGE_TABLE + 1) if level_among(count) <= p_value)
            yield (
                f"If you picked this pair from {rows} or more rows by their scores, the gap could be chance, "
                "unless one of them beats all the others."
            )

    def _times(self) -> Iterator[str]:
        is_unknown = any(cost.is_unsplit for cost in self.costs)
        if is_unknown or all(cost.own < _LEAST_SECONDS for cost in self.costs):
            return
        first, second = (time_text(cost.own, cost) for cost in self.costs)
        yield f"Apart from any encoding, one repeat takes A {first} and B {second}."

    def _findings(self) -> Iterator[str]:
        on_curve = [d for d in self.differences if d.point != self.track.zero_point]
        if self.overall and self.overall.p_value is not None and len(on_curve) > 1:
            where = " in area" if self.track.sizes else " on average"
            yield lead_sentence(self.first.label, self.second.label, self.overall, self._scale, where)
        yield from self._winners()
        yield from self._untested_points()
        for crossing in self.crossings:
            caveat = "" if crossing.confirmed else ", though chance could explain it"
            yield (
                f"The curves cross between {crossing.low:g} and {crossing.high:g} {self.track.unit}, near "
                f"{Needed(crossing.size)}; then {crossing.ahead_after} is ahead{caveat}."
            )
        yield from self._worth_in_labels()
        yield from trimming_notes((d.gap.n, self.track.summary["trim"]) for d in self.differences)
        for row in (self.first, self.second):
            yield from _cautions(row)

    def _winners(self) -> Iterator[str]:
        for row in (self.first, self.second):
            won = [self.track.point_name(d.point) for d in self.differences if d.winner == row.label]
            if won:
                yield f"{row.label} is better at {'; '.join(won)}."
        p_values = [d.p_value for d in self.differences if d.p_value is not None]
        if not p_values:
            return
        if not any(difference.winner for difference in self.differences):
            where = " at one point" if len(p_values) > 1 else ""
            yield f"No difference{where} is significant on new data."
        elif min(holm(p_values)) >= ALPHA and not (self.overall and self.overall.is_real):
            yield f"Among {len(p_values)} points, chance alone could give such a lead."

    def _untested_points(self) -> Iterator[str]:
        untested = {self.track.point_name(d.point): d.gap.n for d in self.differences if d.p_value is None}
        few = "; ".join(name for name, repeats in untested.items() if repeats < LEAST_REPEATS)
        rest = "; ".join(name for name, repeats in untested.items() if repeats >= LEAST_REPEATS)
        if few:
            yield f"Too few repeats in common to judge (it takes {LEAST_REPEATS}) at {few}."
        if rest:
            yield f"Untested at {rest}: the records do not tell how {self.metric} varies with the data."

    def _worth_in_labels(self) -> Iterator[str]:
        ratio = self.labels_ratio
        relations = {d.labels_ratio.relation for d in self.differences if d.labels_ratio}
        if ratio:
            fewer, more = (self.first, self.second) if ratio >= 1 else (self.second, self.first)
            yield (
                f"Where their scores overlap, {more.label} needs {max(ratio, 1 / ratio):.1f} times the "
                f"labels of {fewer.label} on average."
            )
        elif relations:
            side = {">": "above", "≤": "below"}[relations.pop()] if len(relations) == 1 else "outside"
            yield (
                f"These sizes give no ratio of labels: every score of {self.first.label} lies {side} the "
                f"whole curve of {self.second.label}."
            )

    @property
    def _scale(self) -> Scale:
        values = (value for d in self.differences for value in (d.first, d.second))
        return Scale.fitting(values, self.track.metric(self.metric))

    def table(self) -> ReportTable:
        """Return the table, which has a row for each point."""
        scale = self._scale
        differences = self.differences
        units = "episodes" if self.first.has_episodes(self.metric) else "draws"
        return ReportTable.of_columns(
            [
                ("/".join(self.track.point_keys) or "point", self._point_column()),
                ("n", [Value(str(d.gap.n)) for d in differences]),
                *self._score_columns(),
                ("A - B", [Value(scale.interval(d.gap, "+")) for d in differences]),
                ("on new data", [Value(scale.span(d.on_new_data, "+")) for d in differences]),
                ("p", [_p_value(d.p_value) for d in differences]),
                (
                    "labels B needs",
                    [Value(f"{d.labels_ratio}×") if d.labels_ratio else EMPTY for d in differences],
                ),
            ],
            title=self.track.title,
            caption=(
                f"A = {self.first.label}, B = {self.second.label}: {scale.heading(self.metric)} on n paired "
                f"{units}; their difference ± its 95% interval on this test set; its interval on new data; "
                "and the p-value on new data."
            ),
            notes=self.conclusions(),
        )

    def _point_text(self, difference: Difference) -> str:
        return self.track.point_label(difference.point) or "all"

    def _point_column(self) -> list[Value]:
        return [Value(self._point_text(difference)) for difference in self.differences]

    def _score_columns(self) -> list[tuple[str, list[Value]]]:
        number = self._scale.number
        return [
            ("A", [Value(number(d.first), marked=d.winner == self.first.label) for d in self.differences]),
            ("B", [Value(number(d.second), marked=d.winner == self.second.label) for d in self.differences]),
        ]

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return {
            "track": self.track.title,
            "metric": self.metric,
            "first": self.first.label,
            "second": self.second.label,
            "points": [
                {
                    "point": self.track.points[difference.point],
                    "first": difference.first,
                    "second": difference.second,
                    **difference.measured.as_dict(),
                    "winner": difference.winner,
                    "labels_ratio": difference.labels_ratio and attrs.asdict(difference.labels_ratio),
                }
                for difference in self.differences
            ],
            "area": self.overall and self.overall.as_dict(),
            "crossings": [attrs.asdict(crossing) for crossing in self.crossings],
            "labels_ratio": self.labels_ratio,
            "conclusions": self.conclusions(),
        }

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each point, with both scores, their difference, its intervals and the winner."""
        return Comparisons([self]).to_frame()

    def __str__(self) -> str:
        return as_text(self.table())


def _cautions(row: Row) -> Iterator[str]:
    if row.failed:
        yield f"{row.label} has {row.failed.total()} failed trials, whose draws are left out."
    if row.mixes_sources():
        yield f"{row.label} {MIXED}."
    for field, words in _ADVANTAGES.items():
        if row.records[0].get(field):
            yield f"{row.label} {words}."


def _p_value(p_value: float | None) -> Value:
    if p_value is None:
        return EMPTY
    return Value("< 0.001" if p_value < 0.001 else f"{p_value:.3f}")


@attrs.frozen(kw_only=True)
class ScoreComparison(Comparison):
    """Two rows of a benchmark. Its points are the score, and then the kinds, conditions and tasks."""

    def _findings(self) -> Iterator[str]:
        top, *rest = self.differences
        part = self.track.point_label(top.point)
        where = "" if part == SCORE else f" on {part}"
        yield lead_sentence(self.first.label, self.second.label, top.measured, self._scale, where)
        if isinstance(top.measured, GapOverTasks) and top.measured.on_these_tasks.is_real and not top.winner:
            yield "The gap holds on new data of these very tasks, but other tasks may reverse it."
        elif isinstance(top.measured, GapOverTasks) and top.measured.is_about_these_tasks and top.winner:
            yield f"{top.measured.n_tasks} tasks are too few to tell whether it holds on others."
        for row in (self.first, self.second):
            won = {self.track.point_label(d.point): _over_tasks(d) for d in rest if d.winner == row.label}
            groups = [part for part, is_group in won.items() if is_group]
            tasks = [part for part, is_group in won.items() if not is_group]
            if groups:
                yield f"{row.label} is better on {', '.join(groups)}."
            if tasks:
                yield f"Tasks on which {row.label} is better: {', '.join(tasks)}."
        if self.first.league != self.second.league:
            yield f"They are ranked apart: {self.first.title}; {self.second.title}."
        yield from map(str, pretraining_notes([self.first, self.second]))

    def table(self) -> ReportTable:
        """Return the table, which has a row for each part of the benchmark."""
        scale = self._scale
        over_tasks = list(map(_over_tasks, self.differences))
        of_groups = {
            "on new tasks": [
                Value(scale.span(gap.on_new_tasks, "+")) if gap else EMPTY for gap in over_tasks
            ],
            "A ahead on": [Value(f"{gap.wins} of {gap.n_tasks}") if gap else EMPTY for gap in over_tasks],
        }
        return ReportTable.of_columns(
            [
                (": ".join(self.track.point_keys), self._point_column()),
                *self._score_columns(),
                ("A - B", [Value(scale.number(d.gap.mean, "+")) for d in self.differences]),
                ("on new data", [Value(scale.span(d.on_new_data, "+")) for d in self.differences]),
                *non_empty(of_groups),
                ("p", [_p_value(difference.p_value) for difference in self.differences]),
            ],
            title=self.track.title,
            caption=(
                f"A = {self.first.label}, B = {self.second.label}: the area under the curve of "
                f"{scale.heading(self.metric)}. Their difference has a 95% interval on new data of the same "
                "tasks, and one on new tasks of their kind. The p-value is on new tasks; for a single task, "
                "or for a few that all favour one side, on new data."
            ),
            notes=self.conclusions(),
        )

    def _point_text(self, difference: Difference) -> str:
        return ": ".join(self.track.points[difference.point].values())


def _over_tasks(difference: Difference) -> GapOverTasks | None:
    return difference.measured if isinstance(difference.measured, GapOverTasks) else None


@attrs.frozen(kw_only=True)
class EncoderComparison(ScoreComparison):
    """Two heads of a benchmark. Its points are the encoders that both have, on each kind of data."""

    def _point_text(self, difference: Difference) -> str:
        """Name an encoder that differs from its default only in its model by that model."""
        return re.sub(r'\w+\(model="[^"]*?([^"/]+)"\)', r"\1", super()._point_text(difference))

    def _findings(self) -> Iterator[str]:
        direction = 1 if sum(difference.gap.mean for difference in self.differences) >= 0 else -1
        is_first_ahead = direction == sign_of(self.track, self.metric)
        leader, other = (self.first, self.second) if is_first_ahead else (self.second, self.first)
        ahead = [difference for difference in self.differences if direction * difference.gap.mean > 0]
        count = f"{len(ahead)} of {len(self.differences)}"
        gain = f"The gain of {leader.label} over {other.label}"
        exceptions = "; ".join(self._point_text(d) for d in self.differences if d not in ahead)
        if exceptions:
            yield f"{gain} does not hold under every encoder: only under {count}, and not on {exceptions}."
        else:
            yield f"{gain} holds under every encoder that both have: {count}."
        on_new_data = sum(Measured(d.gap, d.on_new_data).is_real for d in ahead)
        on_new_tasks = sum(gap.on_new_tasks.p_value < ALPHA for gap in map(_over_tasks, ahead) if gap)
        yield (
            f"It is real on new data of the same tasks under {on_new_data} of them, and on new tasks under "
            f"{on_new_tasks}."
        )


class Comparisons(list[Comparison]):
    """A list with a comparison for each benchmark and track. It prints as their tables."""

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each comparison and point."""
        import pandas as pd

        return pd.DataFrame([_flat(each, difference) for each in self for difference in each.differences])

    def __str__(self) -> str:
        return render(comparison.table() for comparison in self)

    def _repr_markdown_(self) -> str:
        return render((comparison.table() for comparison in self), "markdown")


def _flat(comparison: Comparison, difference: Difference) -> dict[str, Any]:
    over_tasks = _over_tasks(difference)
    facts: dict[str, Any] = {
        "first": difference.first,
        "second": difference.second,
        "difference": difference.gap.mean,
        "repeats": difference.gap.n,
    }
    estimates = {"": difference.gap, "_on_new_data": difference.on_new_data}
    if over_tasks:
        estimates["_on_new_tasks"] = over_tasks.on_new_tasks
        facts |= {"wins": over_tasks.wins, "tasks": over_tasks.n_tasks}
    for suffix, estimate in estimates.items():
        low, high = interval_ends(estimate)
        facts |= {f"low{suffix}": low, f"high{suffix}": high}
    facts |= {"p_value": difference.p_value, "winner": difference.winner}
    facts["disclosures"] = " ".join(comparison.disclosures)
    names = {
        "track": comparison.track.title,
        "metric": comparison.metric,
        "first_method": comparison.first.label,
        "second_method": comparison.second.label,
    }
    return flat_row(names, comparison.track.points[difference.point], facts)
