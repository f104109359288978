"""A benchmark's section of the page: its score table, the rows on some kinds of data, and its tasks."""

import shlex
from collections import defaultdict

import attrs

from dataeff_reports.benchmarks.contest import has_any
from dataeff_reports.benchmarks.factors import EncoderBoard
from dataeff_reports.benchmarks.scoreboard import Score, Scoreboard
from dataeff_reports.render.anchors import distinct_slug, score_anchor
from dataeff_reports.render.charts import score_charts
from dataeff_reports.render.page.entering import WayIn, way_into_benchmark
from dataeff_reports.render.page.tables import Card, PageTable
from dataeff_reports.render.rerun_commands import commands_on_benchmark, suite_words
from dataeff_reports.render.score_table import metric_text, score_table, task_table
from dataeff_reports.render.titles import Titles


@attrs.frozen(kw_only=True)
class BenchmarkSection:
    """One benchmark, or one of its tables of encoders or regularizers."""

    board: Scoreboard
    menu_text: str
    encoders: dict[str, str]
    """The encoder on which heads run, for each kind of data."""
    main: PageTable
    narrower: dict[str, PageTable]
    """The tables of the rows that take only some kinds of data, by their headings."""
    by_task: PageTable | None
    tasks: dict[str, str]
    """A sentence on each task's data."""
    tasks_command: str
    way_in: WayIn

    @property
    def tables(self) -> list[PageTable]:
        return [self.main, *self.narrower.values(), *filter(None, [self.by_task])]


def benchmark_section(board: Scoreboard, titles: Titles) -> BenchmarkSection:
    contest = board.contest
    cards = [Card.of(s.row, _commands(board, s), score_anchor(board), titles) for s in board.scores]
    charts = score_charts(board)
    first, *others = _by_kinds(board)
    narrower = {}
    for part in others:
        kinds = part.scores[0].kinds
        heading = f"Other encoders and whole learners, on {' and '.join(kinds)}"
        its_charts = [chart for chart in charts if chart.subject in kinds]
        table = attrs.evolve(score_table(part), caption=_caption_on_kinds(board, kinds))
        narrower[heading] = PageTable.of(table, cards, charts=its_charts)
    elsewhere = {kind for part in others for kind in part.scores[0].kinds}
    main_charts = [chart for chart in charts if chart.subject not in elsewhere]
    return BenchmarkSection(
        board=board,
        menu_text=" · ".join(filter(None, [board.benchmark.name, board.anchor])),
        encoders=_own_encoders(board, titles),
        main=PageTable.of(score_table(first), cards, charts=main_charts),
        narrower=narrower,
        by_task=None
        if isinstance(board, EncoderBoard)
        else PageTable.of(task_table(board, with_gains=True), cards),
        tasks={
            task.title: titles.summary("dataset", task.dataset.partition("(")[0])
            for task in board.benchmark.tasks
        },
        tasks_command=shlex.join(["dataeff", "leaderboard", *suite_words(contest), "--reference", "--tasks"]),
        way_in=way_into_benchmark(board),
    )


def _commands(board: Scoreboard, score: Score) -> list[str]:
    entrants = [score.entrant]
    if isinstance(board, EncoderBoard):  # its row holds one entrant for each head
        ids = {record["id"] for record in score.row.records}
        entrants = [entrant for entrant in board.contest.entrants if has_any(entrant.row.records, ids)]
    return [command for entrant in entrants for command in commands_on_benchmark(board.contest, entrant)]


def _by_kinds(board: Scoreboard) -> list[Scoreboard]:
    """Split a table by the kinds of data on which its rows are ranked. Unranked rows stay in the first."""
    groups: dict[tuple[str, ...], list[Score]] = defaultdict(list)
    for score in board.scores:
        ranked_like = board.scores[0] if score.merit is None else score
        groups[tuple(ranked_like.kinds)].append(score)
    parts: list[Scoreboard] = []
    for kinds, scores in groups.items():
        anchor = " ".join([board.anchor, *map(distinct_slug, kinds)]) if parts else board.anchor
        parts.append(attrs.evolve(board, standings=list(scores), anchor=anchor))
    return parts


def _caption_on_kinds(board: Scoreboard, kinds: list[str]) -> str:
    tasks = ", ".join(task for kind in kinds for task in board.contest.tasks_of(kind))
    return (
        f"These rows take only {' and '.join(kinds)}, so they are ranked on {tasks}. "
        f"Their {metric_text(board)} can be set beside that in the same column of the first table."
    )


def _own_encoders(board: Scoreboard, titles: Titles) -> dict[str, str]:
    heads = [score.entrant for score in board.scores if score.entrant.is_head]
    if not heads or isinstance(board, EncoderBoard):
        return {}
    kind_of = {task.title: task.kind for task in board.benchmark.tasks}
    encoders: dict[str, dict[str, None]] = defaultdict(dict)
    for (task, _), curve in heads[0].curves.items():
        encoders[kind_of[task]][titles.of_encoder(curve.row.records[0])] = None
    return {kind: " and ".join(its_encoders) for kind, its_encoders in encoders.items()}
