"""The commands by which a visitor enters a table, and the packages that "Take part" makes for them."""

import shlex
from collections.abc import Iterable

import attrs

from dataeff_core import Target
from dataeff_core.analysis import Row
from dataeff_core.base import Spec
from dataeff_core.store import DEFAULTS, Kind, spec_of
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.methods import encoder_of, head_name
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.rerun_commands import command_on_track, suite_words
from dataeff_reports.render.titles import Titles

_ENCODERS = {"images": "raw", "texts": "sentences", "tables": "raw", "images or vectors": "raw"}
"""The encoder under which a new head runs on a board that has none, by the kind of data."""


@attrs.frozen
class Starter:
    """A package that `new-plugin` writes, with an entry of this kind for this kind of label."""

    kind: str
    target: Target

    @property
    def name(self) -> str:
        return f"my-{self.kind}" if self.target == "class" else f"my-{self.target}-{self.kind}"

    @property
    def commands(self) -> list[str]:
        """The commands that write and install it."""
        words = ["dataeff", "new-plugin", self.name, "--kind", self.kind]
        if self.target != "class":
            words += ["--target", self.target]
        return [shlex.join(words), f"pip install -e ./{self.name}"]


@attrs.frozen(kw_only=True)
class WayIn:
    """The commands that run a starter's entry on one table, and that show where it stands."""

    starter: Starter
    run: str
    rank: str


def one_for_each_starter(ways: Iterable[WayIn | None]) -> list[WayIn]:
    first: dict[Starter, WayIn] = {}
    for way in filter(None, ways):
        first.setdefault(way.starter, way)
    return list(first.values())


def way_into_benchmark(board: Scoreboard) -> WayIn:
    kind = "selector" if _ranks_mostly_selectors(board) else "head"
    starter = Starter(kind, board.track.target)
    suite = suite_words(board.contest)
    return WayIn(
        starter=starter,
        run=shlex.join(["dataeff", "run", *suite, f"--{kind}", starter.name]),
        rank=shlex.join(["dataeff", "leaderboard", *suite, "--reference"]),
    )


def way_into_board(board: Board, kind_of_data: str, titles: Titles) -> WayIn | None:
    """Return the way in, with as many repeats as the rows have. None if no starter can run there."""

    def repeats(row: Row) -> int:
        return min(len(row.finished.get(point, ())) for point in board.ranked_points)

    track = board.track
    fullest = max((standing.row for standing in board.standings if not standing.row.is_borrowed), key=repeats)
    trial = min(fullest.records, key=lambda record: record["seed"])
    if titles.declared("protocol", trial["protocol"]["name"], "needs"):
        return None
    target = track.target
    entries: dict[Kind, str] = dict(DEFAULTS)
    if _ranks_mostly_selectors(board):
        starter = Starter("selector", target)
        entries |= {"learner": str(spec_of(trial, "learner")), "selector": starter.name}
    elif kind_of_data == "images" and target == "class" and not (trial["pretrained"] and head_name(trial)):
        starter = Starter("learner", target)
        entries["learner"] = starter.name
    elif head_name(trial) or kind_of_data in _ENCODERS:
        starter = Starter("head", target)
        encoder = encoder_of(trial) if head_name(trial) else Spec(_ENCODERS[kind_of_data])
        entries["learner"] = str(encoder.holding("head", Spec(starter.name)))
    else:
        return None
    points = [trial["point"]] if track.condition else [track.points[point] for point in board.ranked_points]
    setting = ["-d", track.dataset, "-p", str(spec_of(trial, "protocol"))]
    return WayIn(
        starter=starter,
        run=command_on_track(trial, points, max(3, repeats(fullest)), instead=entries),
        rank=shlex.join(["dataeff", "leaderboard", "--reference", *setting]),
    )


def _ranks_mostly_selectors(board: Board) -> bool:
    with_selector = [standing for standing in board.standings if "selector" in standing.row.records[0]]
    return 2 * len(with_selector) >= len(board.standings)
