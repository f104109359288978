"""What the web page says of a benchmark, of an overview and of a track."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dataeff_core import Record
from dataeff_core.analysis import NO_POOL, Row, Track
from dataeff_core.store import command_to_enter, method_of, setting_of, spec_of
from dataeff_reports.boards.benchmark import Scoreboard
from dataeff_reports.boards.overview import Overview
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.board_table import board_table
from dataeff_reports.render.charts import Chart
from dataeff_reports.render.drawing import drawing_of
from dataeff_reports.render.export import commands_of
from dataeff_reports.render.overview import overview_table
from dataeff_reports.render.score_table import score_chart, score_table, task_table
from dataeff_reports.render.table import Table, track_anchor
from dataeff_reports.render.titles import Titles

_VERSIONS = ("dataeff", "python", "numpy", "torch", "device", "date", "learner")
_COLUMNS = {
    "area": "Area: the mean height of the curve over log size. It sets the rank.",
    "mean rank": "Mean rank: over the datasets where the row has a rival.",
    "random needs": "Random needs: how many times as many labels the same learner needs if none are chosen.",
    "time": "Time: that of one repeat of the row.",
}
_ROWS = {
    NO_POOL: "[no pool]: the same draws without the unlabelled items. Charts draw it dotted.",
    "transductive": "Transductive: it sees the test items, without their labels.",
    "class names": "Class names: it is told what the classes are called.",
}


@attrs.frozen
class Sections:
    """Builds the parts of one page, which share their titles, looks and kinds of data."""

    titles: Titles
    kinds: Mapping[str, str]
    styles: Mapping[str, int]
    charts: Mapping[Board, Sequence[Chart]]
    published: Mapping[Board, Table]
    left_out: Sequence[Record]

    def choices(self, *datasets: str) -> list[str]:
        """Return the choices of the data menu that show something about these datasets."""
        return [*datasets, *dict.fromkeys(f"all {self.kinds[dataset]}" for dataset in datasets)]

    def score(self, scoreboard: Scoreboard) -> dict[str, Any]:
        chart = score_chart(scoreboard)
        codes = [score.entrant.row.label for score in scoreboard.scores]
        return self._view(score_table(scoreboard), codes) | {
            "summary": scoreboard.summary,
            "summaries": self.titles.summaries(
                row.records[0] for s in scoreboard.scores for row in s.entrant.rows.values()
            ),
            "charts": [drawing_of(chart, self.styles)] if chart.series and len(chart.ticks) > 1 else [],
            "by_task": self._view(task_table(scoreboard), codes),
            "command": shlex.join(["dataeff", "leaderboard", scoreboard.suite, "--reference", "--tasks"]),
        }

    def overview(self, overview: Overview) -> dict[str, Any]:
        tracks = [board.track for board in overview.boards]
        names = {t.dataset: self.titles.of_spec("dataset", spec_of(t.sample, "dataset")) for t in tracks}
        table = overview_table(overview)
        header = [names.get(name, name) for name in table.header]
        table = attrs.evolve(table, header=header, highest_first=[*table.highest_first, *names.values()])
        title = self.titles.of_spec("protocol", spec_of(tracks[0].sample, "protocol"))
        return self._view(table) | {"title": title, "of": self.choices(*names)[::-1]}

    def track(self, boards: Sequence[Board]) -> dict[str, Any]:
        """The boards are those of one track, one for each metric."""
        track, standings, titles = boards[0].track, boards[0].standings, self.titles
        dataset, protocol = spec_of(track.sample, "dataset"), spec_of(track.sample, "protocol")
        rest = track.title.removeprefix(f"{dataset} · ").replace(
            str(protocol), titles.of_spec("protocol", protocol), 1
        )
        views = [
            self._view(board_table(board))
            | {"charts": [drawing_of(chart, self.styles) for chart in self.charts[board]]}
            | {"published": self.published.get(board)}
            for board in boards
        ]
        left_out = _left_out(track, self.left_out)
        learners = dict.fromkeys(
            r["learner"]["name"] for r in [*left_out, *(s.row.records[0] for s in standings)]
        )
        filters = [
            "-d",
            dataset.name,
            "-p",
            str(protocol),
            *(word for name in learners for word in ("-l", name)),
        ]
        return {
            "anchor": track_anchor(track),
            "title": f"{titles.of_spec('dataset', dataset)} · {rest}" if rest != track.title else rest,
            "leader": f"first: {standings[0].row.title}" if standings[0].place else "",
            "summary": titles.summary("dataset", dataset.name),
            "of": self.choices(track.dataset),
            "boards": views,
            "summaries": titles.summaries(standing.row.records[0] for standing in standings),
            "left_out": _left_out_texts(track, left_out),
            "left_out_command": shlex.join(["dataeff", "leaderboard", "--reference", *filters]),
            "command": _command_to_enter(boards[0]),
            "origins": [_origin(standing.row) for standing in standings],
        }

    def _view(self, table: Table, codes: Sequence[str] = ()) -> dict[str, Any]:
        """Return a table with each row's league and text to type, and with the meanings of its terms."""
        methods = table.methods
        starts = list(table.sections) or [
            n for n in range(1, len(methods)) if methods[n].league != methods[n - 1].league
        ]
        is_score = bool(codes)  # its own notes explain its columns
        codes = codes or [method_of(row.records[0]) for row in table.methods]
        terms = [text for name, text in _COLUMNS.items() if name in table.header and not is_score]
        terms += [
            f"{name.capitalize()}: the labels needed to reach that."
            for name in table.header
            if name[:3] == "to "
        ]
        terms += [text for word, text in _ROWS.items() if any(word in row.title for row in table.methods)]
        return {
            "table": table,
            "rows": [
                {
                    "league": sum(start <= number for start in starts),
                    "code": "" if row.label.lower().startswith(code) else code,
                }
                for number, (row, code) in enumerate(zip(methods, codes, strict=True))
            ],
            "terms": terms,
        }


def _left_out(track: Track, records: Sequence[Record]) -> list[Record]:
    setting, fingerprint = setting_of(track.sample), track.sample["identity"]["fingerprint"]
    return [r for r in records if r["identity"]["fingerprint"] == fingerprint and setting_of(r) == setting]


def _left_out_texts(track: Track, records: Sequence[Record]) -> list[str]:
    shown, points = {method_of(row.records[0]) for row in track.rows if not row.is_borrowed}, defaultdict(set)
    for record in records:
        points[method_of(record)].add("/".join(map(str, record["point"].values())))
    return [
        f"{method} at {', '.join(sorted(at, key=lambda text: (len(text), text)))}"
        if method in shown
        else method
        for method, at in sorted(points.items())
    ]


def _command_to_enter(board: Board) -> str:
    """Return the command for a new learner, with as many repeats as the rows have at every ranked point."""
    rows = [standing.row for standing in board.standings if not standing.row.is_borrowed]
    row = max(rows, key=lambda row: min(len(row.finished.get(point, ())) for point in board.ranked_points))
    repeats = min(len(row.finished.get(point, ())) for point in board.ranked_points)
    sample = min(row.records, key=lambda record: record["seed"])
    points = (
        [sample["point"]] if board.track.condition else [board.track.points[p] for p in board.ranked_points]
    )
    return command_to_enter(sample, points, "my-learner", max(3, repeats))


def _origin(row: Row) -> dict[str, Any]:
    provenances: list[Mapping[str, Any]] = [record["provenance"] for record in row.records]
    facts = {key: sorted({str(p[key]) for p in provenances if key in p}) for key in _VERSIONS}
    facts["plugins"] = sorted(
        {f"{k} {v or '(not installed)'}" for p in provenances for k, v in p["packages"].items()}
    )
    facts["learner's source"] = sorted({str(p["sources"].get("learner")) for p in provenances})
    facts["data"] = [row.records[0]["identity"]["fingerprint"]]
    facts["last rerun"] = sorted(r["rerun"]["date"] for r in row.records if "rerun" in r)[-1:]
    return {"label": row.title, "commands": commands_of(row), "facts": {k: v for k, v in facts.items() if v}}
