"""What the web page says of a benchmark, of a table across datasets and of a track."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Row, Track
from dataeff_core.store import method_of, setting_of, spec_of
from dataeff_reports.benchmarks.factors import EncoderBoard
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.pools import NO_POOL
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.anchors import track_anchor
from dataeff_reports.render.board_table import board_table
from dataeff_reports.render.charts import Chart
from dataeff_reports.render.drawing import drawing_of
from dataeff_reports.render.rerun_commands import command_to_enter, commands_of
from dataeff_reports.render.score_table import score_table, task_table
from dataeff_reports.render.table import ReportTable
from dataeff_reports.render.titles import Titles

_PROVENANCE_SHOWN = ("dataeff", "python", "numpy", "torch", "device", "precision", "date", "learner")
_COLUMN_MEANINGS = {
    "area": "Area: the mean height of the curve over log size. It sets the rank.",
    "0": "0: with no labels. It is no part of the area.",
    "random needs": "Random needs: how many times as many labels the same learner needs if none are chosen.",
    "time": "Time: its own CPU time for one repeat of the row.",
    "encoding": "Encoding: that of the items it needs, from an empty cache.",
}
_ROW_MEANINGS = {
    NO_POOL: "[no pool]: the same draws without the unlabelled items. Charts draw it dotted.",
    "transductive": "Transductive: it sees the test items, without their labels.",
    "class names": "Class names: it is told what the classes are called.",
}


@attrs.frozen(kw_only=True)
class Sections:
    """Builds the parts of one page, which share their titles, line styles and kinds of data."""

    titles: Titles
    kinds: Mapping[str, str]
    style_numbers: Mapping[str, int]
    charts: Mapping[Board, Sequence[Chart]]
    published: Mapping[Board, ReportTable]
    left_out: Sequence[Record]

    def choices(self, *datasets: str) -> list[str]:
        """Return the choices of the data menu that show something about these datasets."""
        return [*datasets, *dict.fromkeys(f"all {self.kinds[dataset]}" for dataset in datasets)]

    def score(self, board: Scoreboard) -> dict[str, Any]:
        is_of_encoders = isinstance(board, EncoderBoard)
        codes = ["" if is_of_encoders else score.entrant.row.label for score in board.scores]
        trials = (trial for score in board.scores for trial in score.entrant.samples)
        words = ["dataeff", "leaderboard", board.contest.suite, "--reference", "--tasks"]
        if board.benchmark.is_dev:
            words.append("--dev")
        return {
            **_table_view(score_table(board), codes),
            "summary": board.contest.summary,
            "summaries": self.titles.summaries(trials),
            "charts": self._drawings(board),
            "by_task": None if is_of_encoders else _table_view(task_table(board), codes),
            "command": shlex.join(words),
        }

    def overview(self, board: Scoreboard) -> dict[str, Any]:
        tracks = board.contest.tracks
        titles = {t.dataset: self.titles.of_spec("dataset", spec_of(t.sample, "dataset")) for t in tracks}
        table = score_table(attrs.evolve(board, headings=titles))
        return {
            **_table_view(table, [method_of(row.records[0]) for row in table.methods]),
            "title": self.titles.of_spec("protocol", spec_of(tracks[0].sample, "protocol")),
            "of": self.choices(*titles)[::-1],
        }

    def track(self, boards: Sequence[Board]) -> dict[str, Any]:
        """Return the section of one track, which has a board for each metric."""
        track, standings = boards[0].track, boards[0].standings
        trials = [standing.row.records[0] for standing in standings]
        left_out = _on_track(track, self.left_out)
        dataset = track.sample["dataset"]["name"]
        words = [
            "dataeff",
            "leaderboard",
            "--reference",
            "-d",
            dataset,
            "-p",
            str(spec_of(track.sample, "protocol")),
        ]
        for learner in dict.fromkeys(trial["learner"]["name"] for trial in [*left_out, *trials]):
            words += ["-l", learner]
        return {
            "anchor": track_anchor(track),
            "title": self._track_title(track),
            "leader": f"first: {standings[0].row.title}" if standings[0].place else "",
            "summary": self.titles.summary("dataset", dataset),
            "of": self.choices(track.dataset),
            "boards": list(map(self._board_view, boards)),
            "summaries": self.titles.summaries(trials),
            "left_out": _left_out_texts(track, left_out),
            "left_out_command": shlex.join(words),
            "command": _command_to_enter(boards[0]),
            "origins": [_origin(standing.row) for standing in standings],
        }

    def _track_title(self, track: Track) -> str:
        dataset = spec_of(track.sample, "dataset")
        protocol = spec_of(track.sample, "protocol")
        setting = track.title.removeprefix(f"{dataset} · ")
        setting = setting.replace(str(protocol), self.titles.of_spec("protocol", protocol), 1)
        return f"{self.titles.of_spec('dataset', dataset)} · {setting}"

    def _board_view(self, board: Board) -> dict[str, Any]:
        table = board_table(board)
        view = _table_view(table, [method_of(row.records[0]) for row in table.methods])
        meanings = [text for heading, text in _COLUMN_MEANINGS.items() if heading in table.header]
        targets = [heading for heading in table.header if heading.startswith("to ")]
        meanings += [f"{heading.capitalize()}: the labels needed to reach that." for heading in targets]
        return {
            **view,
            "terms": meanings + view["terms"],
            "charts": self._drawings(board),
            "published": self.published.get(board),
        }

    def _drawings(self, board: Board) -> list[dict[str, Any]]:
        return [drawing_of(chart, self.style_numbers) for chart in self.charts[board]]


def _table_view(table: ReportTable, codes: Sequence[str]) -> dict[str, Any]:
    """Return a table with each row's group and its text to type, and with the meanings of its rows' terms."""
    methods = table.methods
    league_starts = [n for n in range(1, len(methods)) if methods[n].league != methods[n - 1].league]
    group_starts = list(table.sections) or league_starts
    rows = [
        {
            "league": sum(start <= number for start in group_starts),
            "code": "" if row.label.lower().startswith(code) else code,
        }
        for number, (row, code) in enumerate(zip(methods, codes, strict=True))
    ]
    terms = [text for word, text in _ROW_MEANINGS.items() if any(word in row.title for row in methods)]
    return {"table": table, "rows": rows, "terms": terms}


def _on_track(track: Track, records: Sequence[Record]) -> list[Record]:
    setting = setting_of(track.sample)
    return [record for record in records if setting_of(record) == setting]


def _left_out_texts(track: Track, records: Sequence[Record]) -> list[str]:
    """Name the methods that are left out, with their points where the board shows their other points."""
    shown = {method_of(row.records[0]) for row in track.rows if not row.is_borrowed}
    points = defaultdict(set)
    for record in records:
        points[method_of(record)].add("/".join(map(str, record["point"].values())))
    texts = []
    for method in sorted(points):
        listed = ", ".join(sorted(points[method], key=lambda text: (len(text), text)))
        texts.append(f"{method} at {listed}" if method in shown else method)
    return texts


def _command_to_enter(board: Board) -> str:
    """Return the command for a new learner, with as many repeats as the rows have at every ranked point."""

    def repeats(row: Row) -> int:
        return min(len(row.finished.get(point, ())) for point in board.ranked_points)

    fullest = max((standing.row for standing in board.standings if not standing.row.is_borrowed), key=repeats)
    trial = min(fullest.records, key=lambda record: record["seed"])
    points = (
        [trial["point"]] if board.track.condition else [board.track.points[p] for p in board.ranked_points]
    )
    return command_to_enter(trial, points, "my-learner", max(3, repeats(fullest)))


def _origin(row: Row) -> dict[str, Any]:
    provenances: list[Mapping[str, Any]] = [record["provenance"] for record in row.records]
    facts = {
        key: sorted({str(each[key]) for each in provenances if key in each}) for key in _PROVENANCE_SHOWN
    }
    packages = {pair for each in provenances for pair in each["packages"].items()}
    facts["plugins"] = sorted(f"{package} {version or '(not installed)'}" for package, version in packages)
    facts["learner's source"] = sorted({str(each["sources"].get("learner")) for each in provenances})
    facts["data"] = [row.records[0]["identity"]["fingerprint"]]
    facts["last rerun"] = sorted(record["rerun"]["date"] for record in row.records if "rerun" in record)[-1:]
    known = {name: values for name, values in facts.items() if values}
    return {"label": row.title, "commands": commands_of(row), "facts": known}
