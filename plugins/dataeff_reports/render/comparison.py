"""A comparison of two methods, in words and as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from dataeff_core import InputError, Record
from dataeff_core.analysis import ALPHA, LEAST_REPEATS, Measured, Needed, holm
from dataeff_core.base import unknown
from dataeff_core.store import DEFAULTS
from dataeff_reports.boards.benchmark import SCORE, Score, Scoreboard, part_key
from dataeff_reports.boards.boards import tracks_to_show
from dataeff_reports.boards.compare import Contrast, contrast_methods, difference_at
from dataeff_reports.boards.entrants import CLEAN
from dataeff_reports.boards.methods import Method
from dataeff_reports.render.board_table import lead_sentence
from dataeff_reports.render.scale import Scale
from dataeff_reports.render.table import Table, Value
from dataeff_reports.render.tables import as_text
from dataeff_reports.render.tailoring import bare


@attrs.frozen
class Comparison(Contrast):
    """Two rows of one track, point by point. It prints as a table with its conclusions."""

    def conclusions(self) -> list[str]:
        """Return the findings as sentences."""
        track, lines = self.track, []
        for row in (self.first, self.second):
            if won := [track.point_name(d.point) for d in self.differences if d.winner == row.label]:
                lines.append(f"{row.label} is better at {'; '.join(won)}.")
        untested = [d for d in self.differences if d.p_value is None]
        p_values = [d.p_value for d in self.differences if d.p_value is not None]
        if p_values and not lines:
            lines.append(f"No difference{' at one point' * (len(p_values) > 1)} is significant on new data.")
        elif p_values and min(holm(p_values)) >= ALPHA:
            lines.append(f"Among {len(p_values)} points, chance alone could give such a lead.")
        if self.overall and self.overall.p_value is not None and len(self.differences) > 1:
            where = " in area" if track.sizes else " on average"
            lines.insert(
                0, lead_sentence(self.first.label, self.second.label, self.overall, self._scale, where)
            )
        if few := [track.point_name(d.point) for d in untested if d.gap.n < LEAST_REPEATS]:
            lines.append(
                f"Too few repeats in common to judge (it takes {LEAST_REPEATS}) at {'; '.join(few)}."
            )
        if rest := [track.point_name(d.point) for d in untested if d.gap.n >= LEAST_REPEATS]:
            lines.append(
                f"Untested at {'; '.join(rest)}: the records do not tell how {self.metric} varies with "
                "the data."
            )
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
        elif relations := {d.labels_ratio.relation for d in self.differences if d.labels_ratio}:
            side = {">": "above", "≤": "below"}[relations.pop()] if len(relations) == 1 else "outside"
            lines.append(
                f"These sizes give no ratio of labels: every score of {self.first.label} lies {side} the "
                f"whole curve of {self.second.label}."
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
            if row.records[0].get("uses_class_names"):
                lines.append(f"(!) {row.label} is told the classes' names.")
            if row.records[0].get("transductive"):
                lines.append(f"(!) {row.label} adapts to the test set.")
        return lines

    @property
    def _scale(self) -> Scale:
        values = (value for d in self.differences for value in (d.first, d.second))
        return Scale.fitting(values, self.track.metric(self.metric))

    def table(self) -> Table:
        """Return the table, which has a row for each point."""
        scale = self._scale
        rows = [
            [
                Value(self.track.point_label(d.point) or "all"),
                Value(str(d.gap.n)),
                Value(scale.number(d.first), d.winner == self.first.label),
                Value(scale.number(d.second), d.winner == self.second.label),
                Value(scale.interval(d.gap, "+")),
                Value(scale.span(d.on_new_data, "+")),
                Value("–" if d.p_value is None else "< 0.001" if d.p_value < 0.001 else f"{d.p_value:.3f}"),
                Value(f"{d.labels_ratio}×" if d.labels_ratio else "–"),
            ]
            for d in self.differences
        ]
        keys = "/".join(self.track.point_keys) or "point"
        units = "episodes" if self.first.has_episodes(self.metric) else "draws"
        caption = (
            f"A = {self.first.label}, B = {self.second.label}: {self.metric}{scale.unit} on n paired "
            f"{units}; their difference ± its 95% interval on this test set; its interval on new data; and "
            "the p-value on new data."
        )
        header = [keys, "n", "A", "B", "A - B", "on new data", "p", "labels B needs"]
        return Table(self.track.title, caption, header, rows, self.conclusions())

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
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
                    "difference_on_new_data": d.on_new_data and d.on_new_data.as_dict(),
                    "p_value": d.p_value,
                    "winner": d.winner,
                    "labels_ratio": d.labels_ratio and attrs.asdict(d.labels_ratio),
                }
                for d in self.differences
            ],
            "area": self.overall and self.overall.as_dict(),
            "crossings": [attrs.asdict(crossing) for crossing in self.crossings],
            "labels_ratio": self.labels_ratio,
            "conclusions": self.conclusions(),
        }

    def __str__(self) -> str:
        return as_text(self.table())


def compare_methods(
    records: Sequence[Record],
    first: Method,
    second: Method,
    metric: str | None,
    select: str | None = None,
    others: Iterable[Record] = (),
) -> list[Comparison]:
    tracks = tracks_to_show(records, select=select, together=True, others=others)
    return [
        Comparison(**attrs.asdict(found, recurse=False))
        for found in contrast_methods(tracks, first, second, metric)
    ]


@attrs.frozen
class ScoreComparison(Comparison):
    """Two rows of a score table. Its points are the score, and then the kinds, conditions and tasks."""

    tasks: Sequence[str] = attrs.field(default=(), kw_only=True)

    def conclusions(self) -> list[str]:
        """Return the findings as sentences."""
        top, *rest = self.differences
        lead = Measured(top.gap, top.on_new_data)
        where = self.track.point_label(top.point)
        lines = [
            lead_sentence(
                self.first.title, self.second.title, lead, self._scale, f" on {where}" * (where != SCORE)
            )
        ]
        for row in (self.first, self.second):
            won = [self.track.point_label(d.point) for d in rest if d.winner == row.label]
            if wholes := [part for part in won if part not in self.tasks]:
                lines.append(f"{row.label} is better on {', '.join(wholes)}.")
            if tasks := [part for part in won if part in self.tasks]:
                lines.append(f"Tasks on which {row.label} is better: {', '.join(tasks)}.")
        return lines

    def table(self) -> Table:
        """Return the table, which has a row for each part of the benchmark."""
        table = Comparison.table(self)
        return attrs.evolve(table, header=table.header[:-1], rows=[row[:-1] for row in table.rows])


def compare_scores(boards: Iterable[Scoreboard], first: str, second: str) -> list[Comparison]:
    """Compare two heads, learners or selectors on each benchmark where both have a whole kind of data."""
    found: list[Comparison] = []
    for board in boards:
        wholes = [SCORE, *board.kinds]
        parts = [SCORE, CLEAN, *board.conditions, *board.kinds] if board.conditions else board.scorer.parts
        for ours, theirs in _pairs(board.scores, first, second):
            differences = [
                difference_at(
                    key,
                    ours.cells[key].estimate.mean,
                    theirs.cells[key].estimate.mean,
                    gap,
                    ours.row,
                    theirs.row,
                )
                for part in sorted(parts, key=lambda part: (part != SCORE, part not in wholes))
                if (gap := board.scorer.gap(ours.entrant, theirs.entrant, part)) and (key := part_key(part))
            ]
            if differences and board.track.point_label(differences[0].point) in wholes:
                overall = board.scorer.gap(ours.entrant, theirs.entrant, SCORE)
                tasks = [task.title for task in board.benchmark.tasks]
                found.append(
                    ScoreComparison(
                        board.track, board.metric, ours.row, theirs.row, differences, [], overall, tasks=tasks
                    )
                )
    return found


def _pairs(scores: Sequence[Score], first: str, second: str) -> list[tuple[Score, Score]]:
    """Return the rows with these labels. Two selectors' names give a pair for each head that has both."""

    def plain(label: str) -> str:
        return bare(label).replace('"', "").removesuffix(f"@{DEFAULTS['selector']}")

    rows = {plain(score.row.label): score for score in scores}
    heads = dict.fromkeys(label.partition("@")[0] for label in rows)
    labels = [(first, second), *((f"{head}@{first}", f"{head}@{second}") for head in heads)]
    pairs = [(rows.get(plain(a)), rows.get(plain(b))) for a, b in labels]
    return [(ours, theirs) for ours, theirs in pairs if ours and theirs and ours is not theirs]


def missing_rival(boards: Iterable[Scoreboard], first: str, second: str) -> InputError | None:
    """Return the error for a head or a selector of a benchmark that is set against an unknown name."""
    labels = [score.row.label for board in boards for score in board.scores if score.entrant.is_head]
    names = {name for label in labels for name in (label, *label.split(" @ "))}
    lacking = [text for text in (first, second) if text not in names]
    return unknown("head or selector in the results:", lacking[0], names) if len(lacking) == 1 else None
