"""The leaderboard as one web page that loads nothing from outside."""

import re
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import attrs
import jinja2

from dataeff_core import InputError, Record, Suite
from dataeff_core.analysis import Track
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.budgets import budgets_of
from dataeff_reports.boards.ranking import Board
from dataeff_reports.boards.side_studies import block_filters
from dataeff_reports.records.filters import Filter, passes
from dataeff_reports.render import marks, page_cards
from dataeff_reports.render.anchors import track_anchor
from dataeff_reports.render.charts import charts_of, score_charts
from dataeff_reports.render.line_styles import style_numbers_of
from dataeff_reports.render.page_section import Sections
from dataeff_reports.render.published import published_tables
from dataeff_reports.render.renaming import renamed_board
from dataeff_reports.render.titles import Titles

if TYPE_CHECKING:
    from dataeff_reports.render.leaderboard import Leaderboard


@attrs.frozen
class _SuiteBoards:
    """The boards that stand under one suite's heading, track by track."""

    name: str | None
    summary: str
    tracks: list[list[Board]]


def as_page(
    leaderboard: "Leaderboard", *, title: str | None, submit_url: str | None, install: str | None
) -> str:
    """Return the page: the benchmarks, the results by data and size, the boards, and how to take part."""
    if submit_url is not None and not re.fullmatch(r"(https?://|mailto:)\S+", submit_url, re.IGNORECASE):
        raise InputError(f"--submit-url must begin with https://, http:// or mailto:, not {submit_url!r}.")
    task_titles = {
        task.dataset: task.title for board in leaderboard.scoreboards for task in board.benchmark.tasks
    }
    titles = attrs.evolve(leaderboard.titles(), datasets=task_titles)
    all_boards = [*leaderboard.boards, *leaderboard.scoreboards]
    names = titles.of_rows(standing.row for board in all_boards for standing in board.standings)
    boards = [attrs.evolve(renamed_board(board, names), track=board.track) for board in leaderboard.boards]
    scoreboards = [renamed_board(board, names) for board in leaderboard.scoreboards]
    task_tracks = [track for board in scoreboards for track in board.contest.tracks]
    tracks = list(dict.fromkeys([*task_tracks, *(board.track for board in boards)]))

    charts = {board: score_charts(board) for board in scoreboards} | {
        board: charts_of(board) for board in boards
    }
    sections = Sections(
        titles=titles,
        kinds=_kinds(tracks, scoreboards, titles),
        style_numbers=style_numbers_of([chart for its_charts in charts.values() for chart in its_charts]),
        charts={board: [chart for chart in each if len(chart.ticks) > 1] for board, each in charts.items()},
        published=published_tables(boards, list(leaderboard.published())),
        left_out=leaderboard.left_out,
    )
    parts: list[dict[str, Any]] = [
        {"name": suite.name, "summary": suite.summary, "sections": list(map(sections.track, suite.tracks))}
        for suite in _by_suite(boards, leaderboard.main_suites())
    ]
    commands = [section["command"] for part in parts for section in part["sections"]]
    if leaderboard.overviews:
        overviews = [sections.overview(renamed_board(board, names)) for board in leaderboard.overviews]
        parts.insert(0, {"summary": "Across datasets", "overviews": overviews})
    budgets = budgets_of(tracks)
    anchors = {track_anchor(board.track) for board in boards}
    assets = files(__package__) / "assets"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (assets / name).read_text("utf-8")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.jinja").render(
        title=title or "dataeff leaderboard",
        submit_url=submit_url,
        install=install and shlex.quote(install),
        scores=list(map(sections.score, scoreboards)),
        menu=page_cards.menu_of(tracks, budgets, sections),
        approaches=page_cards.APPROACHES,
        budgets=[page_cards.cards_of(budget, sections, anchors) for budget in budgets],
        disclosures=marks.disclosures_of(standing for board in all_boards for standing in board.standings),
        parts=parts,
        entering=_steps_to_enter(scoreboards, commands),
        style=(assets / "page.css").read_text("utf-8"),
        script=(assets / "page.js").read_text("utf-8"),
    )


def _kinds(tracks: Sequence[Track], scoreboards: Sequence[Scoreboard], titles: Titles) -> dict[str, str]:
    """Return each dataset's kind of data: as a benchmark states it, or as its learners show it."""
    samples: dict[str, list[Record]] = defaultdict(list)
    for track in tracks:
        samples[track.sample["dataset"]["name"]] += [row.records[0] for row in track.rows]
    kinds = {}
    for name, records in samples.items():
        inputs = titles.inputs_of(records) or page_cards.OTHER_KIND
        kinds[name] = "tables" if inputs == "vectors" else inputs
    for board in scoreboards:
        kinds |= {task.dataset.partition("(")[0]: task.kind for task in board.benchmark.tasks}
    return {track.dataset: kinds[track.sample["dataset"]["name"]] for track in tracks}


def _steps_to_enter(scoreboards: Sequence[Scoreboard], commands: Sequence[str]) -> list[str]:
    """Return two commands that make and install a package, then two that run and rank it."""
    if not scoreboards:
        return [
            "dataeff new-plugin my-learner",
            "pip install -e my-learner",
            commands[0] if commands else "",
            "dataeff leaderboard --reference",
        ]
    kind = "selector" if scoreboards[0].ranks_selectors else "head"
    suite = shlex.quote(scoreboards[0].contest.suite)
    return [
        f"dataeff new-plugin my-{kind} --kind {kind}",
        f"pip install -e my-{kind}",
        f"dataeff run {suite} --{kind} my-{kind}",
        f"dataeff leaderboard {suite} --reference",
    ]


def _by_suite(boards: Sequence[Board], suites: Mapping[str, Suite]) -> list[_SuiteBoards]:
    """Return each suite's boards, then those of none. A track goes to its first suite."""
    by_track = defaultdict(list)
    for board in boards:
        by_track[track_anchor(board.track)].append(board)
    remaining = list(by_track.values())
    samples = [row.records[0] for first, *_ in remaining for row in first.track.rows]
    groups = []
    for name, suite in suites.items():
        tracks = []
        for block in block_filters(suite.blocks, samples):
            for dataset in block["dataset"]:  # in the suite's order
                wanted: Filter = {**block, "dataset": [dataset]}
                tracks += [track for track in remaining if _has_a_row_of(track[0], wanted)]
                remaining = [track for track in remaining if track not in tracks]
        groups.append(_SuiteBoards(name, suite.summary, tracks))
    groups.append(_SuiteBoards(name=None, summary="", tracks=remaining))
    return [group for group in groups if group.tracks]


def _has_a_row_of(board: Board, wanted: Filter) -> bool:
    rows = (row for row in board.track.rows if not row.is_borrowed)
    return any(
        passes(next(iter(trials.values())), wanted) for row in rows for trials in row.finished.values()
    )
