"""The opening of the page: what to use for some data and a number of labels, and what each lever buys."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import attrs

from dataeff_core import BenchmarkTask
from dataeff_core.analysis import Row
from dataeff_core.base import duration
from dataeff_reports.benchmarks.averages import GapOverTasks
from dataeff_reports.benchmarks.levers import LEVERS, Gain, Option, gains_among, options_at
from dataeff_reports.benchmarks.scoreboard import Scoreboard, pretraining_notes
from dataeff_reports.boards.boards import DEV_NOTE
from dataeff_reports.boards.cost import Cost, cost_of
from dataeff_reports.boards.curves import labels_needed
from dataeff_reports.render import marks
from dataeff_reports.render.anchors import distinct_slug, score_anchor, slug
from dataeff_reports.render.page.methods import methods_in
from dataeff_reports.render.page.own_data import Usage, usage_of
from dataeff_reports.render.page.tables import card_anchor
from dataeff_reports.render.score_table import grid_notes, metric_text, score_scale, unit_of
from dataeff_reports.render.titles import Titles


@attrs.frozen(kw_only=True)
class Choice:
    """A row of a benchmark, with its score on one kind of data at one size."""

    title: str
    score: str
    card: str
    """The anchor of the row's card."""


@attrs.frozen(kw_only=True)
class Lever:
    """What one change buys."""

    name: str
    before: Choice
    after: Choice
    gain: str
    margin: str
    merit: float
    """The gain, with the sign that makes higher better."""
    wins: str
    could_be_chance: bool
    elsewhere: Scoreboard | None
    """The benchmark on which it was measured, if that is another."""
    command: str


@attrs.frozen(kw_only=True)
class Answer:
    """What to use at one size."""

    anchor: str
    size: int
    best: Choice
    sentence: str
    """What the best one's head does, or its learner if it has no head."""
    is_useless: bool
    """Whether even the best is no better than always answering the mean."""
    seconds: str
    usage: Usage
    baseline: Choice | None
    baseline_needs: str
    """At the size 0, the size at which the baseline matches the best."""
    from_scratch: Choice | None
    """The best without pre-training, if the best has some."""
    levers: list[Lever]
    notes: list[str]

    @property
    def largest_gain(self) -> float:
        return max((abs(lever.merit) for lever in self.levers), default=0)


@attrs.frozen(kw_only=True)
class Problem:
    """One kind of data and of label, with an answer for each size of its benchmark."""

    title: str
    board: Scoreboard
    tasks: list[str]
    metric: str
    unit: str
    answers: list[Answer]

    def answer_at(self, size: int | None = None) -> Answer:
        """Return the answer at this size, or else that at the middle size."""
        with_labels = [answer for answer in self.answers if answer.size]
        middle = with_labels[len(with_labels) // 2]
        return next((answer for answer in self.answers if answer.size == size), middle)


def problems_of(scoreboards: Sequence[Scoreboard], titles: Titles) -> list[Problem]:
    """Return a problem for each kind of data of each benchmark on clean data.

    Of the benchmarks that share their tasks, one gives the answers. The others add the levers that it lacks.
    """
    by_tasks: dict[tuple[tuple[BenchmarkTask, ...], str], list[Scoreboard]] = defaultdict(list)
    for board in scoreboards:
        if not board.contest.conditions and not board.anchor:
            by_tasks[board.benchmark.tasks, unit_of(board)].append(board)
    problems: list[Problem] = []
    for boards in by_tasks.values():
        boards.sort(key=lambda board: board.ranks_selectors)
        problems += filter(None, (_problem(boards, kind, titles) for kind in boards[0].contest.kinds))
    counts = Counter(problem.title for problem in problems)
    return [
        attrs.evolve(each, title=f"{each.title} ({each.board.benchmark.name})")
        if counts[each.title] > 1
        else each
        for each in problems
    ]


def _problem(boards: Sequence[Scoreboard], kind: str, titles: Titles) -> Problem | None:
    board = boards[0]
    answers = list(
        filter(None, (_answer(boards, kind, size, titles) for size in (0, *board.benchmark.sizes)))
    )
    if not answers:
        return None
    target = board.track.target
    return Problem(
        title=kind if target == "class" else f"{target.plural} from {kind}",
        board=board,
        tasks=board.contest.tasks_of(kind),
        metric=metric_text(board),
        unit=unit_of(board),
        answers=answers,
    )


def _answer(boards: Sequence[Scoreboard], kind: str, size: int, titles: Titles) -> Answer | None:
    board = boards[0]
    options = [option for option in options_at(board, kind, size) if "selector" not in option.trials[0]]
    if not options:
        return None
    best = options[0]
    baseline = next((each for each in options if each.score.entrant is board.contest.baseline), None)
    from_scratch = next((each for each in options if not each.trials[0]["pretrained"]), None)
    gains: dict[str, Gain] = {}
    for each in boards if size else ():
        gains = gains_among(options_at(each, kind, size)) | gains
    shown = [best, *(gain.after for gain in gains.values())]
    return Answer(
        anchor=slug("use", board.contest.suite, distinct_slug(kind), str(size)),
        size=size,
        best=_choice(best, titles),
        sentence=methods_in(best.trials, titles)[0].sentence,
        is_useless=board.metric.endswith("r2") and best.mean <= 0,
        seconds=_seconds(best),
        usage=usage_of(best.trials[0], kind, has_labels=size > 0),
        baseline=_choice(baseline, titles) if baseline and baseline is not best else None,
        baseline_needs="" if size else _baseline_needs(best, kind),
        from_scratch=_choice(from_scratch, titles) if from_scratch and from_scratch is not best else None,
        levers=[_lever(name, gains[name], board, kind, titles) for name in LEVERS if name in gains],
        notes=_notes(shown),
    )


def _notes(options: Sequence[Option]) -> list[str]:
    """Return what a reader must know about these options."""
    notes = pretraining_notes(Row(option.score.row.label, option.trials) for option in options)
    if options[0].board.benchmark.is_dev:
        notes.append(DEV_NOTE)
    scores = [option.score for option in options]
    notes += grid_notes(attrs.evolve(options[0].board, standings=list(dict.fromkeys(scores))))
    return [*marks.disclosures_of(scores), *(note.text for note in notes)]


def _choice(option: Option, titles: Titles) -> Choice:
    """Return an option under its row's title. A head's also names the encoder."""
    row = option.score.row
    title = row.label
    if option.entrant.is_head:
        trial = option.trials[0]
        title = title.replace(titles.of_method(trial, with_encoder=False), titles.of_method(trial))
    return Choice(
        title=title,
        score=score_scale(option.board).number(option.mean),
        card=card_anchor(score_anchor(option.board), row),
    )


def _seconds(option: Option) -> str:
    """Return the mean time of one task, with its encoding."""
    curves = option.entrant.curves.values()
    cost = sum((cost_of(curve.row, [curve.points[option.size]]) for curve in curves), Cost())
    seconds = duration((cost.own + cost.encoding) / len(curves))
    return f"{seconds} on a GPU" if cost.on_gpu else f"{seconds} of CPU time"


def _baseline_needs(option: Option, kind: str) -> str:
    contest = option.board.contest
    if contest.baseline is None:
        return ""
    means = contest.averages.curve(contest.baseline, contest.tasks_of(kind))
    merits = {size: contest.averages.sign * mean.mean for size, mean in means.items() if size}
    return str(labels_needed(merits, option.merit)) if merits else ""


def _lever(name: str, gain: Gain, main_board: Scoreboard, kind: str, titles: Titles) -> Lever:
    board, measured = gain.after.board, gain.measured
    scale = score_scale(board)
    wins = ""
    if isinstance(measured, GapOverTasks):
        wins = f"ahead on {measured.wins} of {measured.n_tasks} tasks"
        measured = measured.on_these_tasks
    margin = measured.on_new_data and measured.on_new_data.margin
    merit = gain.after.merit - gain.before.merit
    return Lever(
        name=name,
        before=_choice(gain.before, titles),
        after=_choice(gain.after, titles),
        gain=scale.number(measured.on_this_test_set.mean, "+"),
        margin=f"±{scale.number(margin)}" if margin else "",
        merit=merit,
        wins=wins,
        could_be_chance=not measured.is_real,
        elsewhere=None if board is main_board else board,
        command=usage_of(gain.after.trials[0], kind).suggest if name == "selector" and merit > 0 else "",
    )
