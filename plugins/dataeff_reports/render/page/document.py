"""Puts the page together from its parts, and fills in its templates."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING

import attrs
import jinja2

from dataeff_core import InputError, Record
from dataeff_core.contract import TARGETS
from dataeff_reports.benchmarks.contest import has_any
from dataeff_reports.benchmarks.scoreboard import Scoreboard
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.anchors import score_anchor
from dataeff_reports.render.line_styles import style_numbers_of
from dataeff_reports.render.page.answers import problems_of
from dataeff_reports.render.page.benchmarks import benchmark_section
from dataeff_reports.render.page.boards import by_dataset, by_suite, overview_table, track_sections
from dataeff_reports.render.page.drawing import drawing_of
from dataeff_reports.render.page.entering import one_for_each_starter
from dataeff_reports.render.page.leaders import leaders_of
from dataeff_reports.render.page.methods import by_role
from dataeff_reports.render.page.published import published_tables
from dataeff_reports.render.renaming import renamed_board
from dataeff_reports.render.titles import Titles

if TYPE_CHECKING:
    from dataeff_reports.render.leaderboard import Leaderboard


def as_page(
    leaderboard: "Leaderboard", *, title: str | None, submit_url: str | None, install: str | None
) -> str:
    """Return the page: what to use, the benchmarks, the other boards, the methods, and how to take part."""
    if submit_url is not None and not re.fullmatch(r"(https?://|mailto:)\S+", submit_url, re.IGNORECASE):
        raise InputError(f"--submit-url must begin with https://, http:// or mailto:, not {submit_url!r}.")
    tasks = [task for board in leaderboard.scoreboards for task in board.benchmark.tasks]
    titles = attrs.evolve(leaderboard.titles(), datasets={task.dataset: task.title for task in tasks})
    all_boards = [*leaderboard.boards, *leaderboard.scoreboards]
    names = titles.of_rows(standing.row for board in all_boards for standing in board.standings)
    boards = [attrs.evolve(renamed_board(board, names), track=board.track) for board in leaderboard.boards]
    scoreboards = [renamed_board(board, names) for board in _in_order(leaderboard)]

    benchmarks = [benchmark_section(board, titles) for board in scoreboards]
    overviews = [overview_table(renamed_board(board, names), titles) for board in leaderboard.overviews]
    sections = track_sections(
        boards,
        titles=titles,
        kinds=_kinds_of_data(boards, titles) | {task.dataset.partition("(")[0]: task.kind for task in tasks},
        published=published_tables(boards, list(leaderboard.published())),
        left_out=leaderboard.left_out,
    )
    single_rows = [section for section in sections if len(section.board.standings) == 1]
    if not benchmarks and len(single_rows) == len(sections):  # there would be nothing left to see
        single_rows = []
    suites = by_suite([each for each in sections if each not in single_rows], leaderboard.main_suites())
    of_suites = [section for shelf in suites for section in shelf.sections]
    others = [section for section in sections if section not in (*of_suites, *single_rows)]

    tables = [*(table for each in benchmarks for table in each.tables), *overviews]
    tables += [table for section in sections for table in section.tables]
    cards = {card.anchor: card for table in tables for card in table.cards}
    style_numbers = style_numbers_of([chart for table in tables for chart in table.charts])
    ways_in = [*(each.way_in for each in benchmarks), *(each.way_in for each in (*of_suites, *sections))]
    return _filled_template(
        title=title or "dataeff leaderboard",
        problems=problems_of(scoreboards, titles),
        leaders=[] if benchmarks else leaders_of([*of_suites, *others]),
        benchmarks=benchmarks,
        overviews=overviews,
        suites=suites,
        others=others,
        datasets=by_dataset(others),
        single_rows=single_rows,
        cards=cards.values(),
        methods=by_role(method for card in cards.values() for method in card.methods),
        ways_in=one_for_each_starter(ways_in),
        submit_url=submit_url,
        install=install and shlex.quote(install),
        version=version("dataeff"),
        last_date=max((date for card in cards.values() for date in card.facts.get("date", ())), default=""),
        drawing_of=partial(drawing_of, style_numbers=style_numbers),
        score_anchor=score_anchor,
    )


def _in_order(leaderboard: "Leaderboard") -> list[Scoreboard]:
    """Return the benchmarks that have one's own trials first, and those of classes before the others."""

    def place(board: Scoreboard) -> tuple[bool, int]:
        has_own = any(has_any(score.row.records, leaderboard.own) for score in board.scores)
        return not has_own, list(TARGETS).index(board.track.target)

    return sorted(leaderboard.scoreboards, key=place)


def _kinds_of_data(boards: Sequence[Board], titles: Titles) -> dict[str, str]:
    """Return each dataset's kind of data by its name, or the kinds that it may be."""
    samples: dict[str, list[Record]] = defaultdict(list)
    for board in boards:
        samples[board.track.sample["dataset"]["name"]] += [row.records[0] for row in board.track.rows]
    inputs = {name: " or ".join(sorted(titles.inputs_of(records))) for name, records in samples.items()}
    return {name: "tables" if kind == "vectors" else kind for name, kind in inputs.items()}


def _filled_template(**values: object) -> str:
    assets = files(__package__) / "assets"
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (assets / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(values)  # imported macros see only these
    return environment.get_template("page.html.jinja").render(
        style=(assets / "page.css").read_text("utf-8"), script=(assets / "page.js").read_text("utf-8")
    )
