"""Ranks the entrants of a benchmark by one score over its tasks."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import partial, reduce

import attrs

from dataeff_core import Benchmark
from dataeff_core.analysis import Estimate, Measured, Row, Track
from dataeff_core.store import entry_in, is_dev
from dataeff_reports.benchmarks.contest import SCORE, Contest, has_any, part_key
from dataeff_reports.benchmarks.entrants import CLEAN, Case, Entrant
from dataeff_reports.boards.boards import DEV_NOTE
from dataeff_reports.boards.cost import Cost, cost_of
from dataeff_reports.boards.curves import ROUNDING, labels_needed, labels_ratios, mean_ratio
from dataeff_reports.boards.methods import grid_key, head_name
from dataeff_reports.boards.notes import Note
from dataeff_reports.boards.ranking import Board, Standing
from dataeff_reports.boards.significance import Cell, judge, places

NO_LABELS = "no labels"
UNRANKED = "not ranked"


@attrs.define(eq=False, kw_only=True)
class Score(Standing):
    """A row of a score table. Its `rank` is on the whole benchmark, and `against_random` its labels saved."""

    entrant: Entrant
    kinds: list[str]
    """The kinds of data on which it is ranked."""
    merit: float | None
    """Its mean over those, with the sign that makes higher better. None if it cannot be ranked."""
    section: str = ""
    """The heading of the rows against which it is ranked: those with the same tasks and league."""
    section_place: int | None = None
    kind_places: dict[str, int] = attrs.Factory(dict)
    """Its place within its section on each kind of data."""
    gains: dict[str, float] = attrs.Factory(dict)
    """Its gain over the baseline on each of its tasks."""
    against_baseline: Measured | None = None
    """Its score less that of the baseline, in a table that tests this."""
    changes: dict[str, float] = attrs.Factory(dict)
    """For each condition, the score under it less that on the same tasks and classes without it."""
    curve: dict[float, Estimate] = attrs.Factory(dict)
    """The mean over its tasks, by size."""
    settings_tried: int = 1
    """How many settings of its method were run on the test sets."""

    @property
    def worst(self) -> tuple[str, float] | None:
        """The task on which it does worst against the baseline, and the gain there."""
        return min(self.gains.items(), key=lambda item: item[1], default=None)

    @property
    def wins(self) -> int:
        """On how many tasks it is ahead of the baseline."""
        return sum(gain > ROUNDING for gain in self.gains.values())

    def cell(self, part: str) -> Cell | None:
        return self.cells.get(part_key(part))


@attrs.define(eq=False, kw_only=True)
class Scoreboard(Board):
    """A board whose points are the parts of a benchmark: the score, kinds, conditions and tasks."""

    contest: Contest
    columns: list[str]
    """The parts that its table shows beside the score."""
    anchor: str = ""
    """Tells it from the other tables of its benchmark."""
    headings: Mapping[str, str] = attrs.Factory(dict)
    """Other names for some parts."""

    @property
    def benchmark(self) -> Benchmark:
        return self.contest.benchmark

    @property
    def scores(self) -> list[Score]:
        return [standing for standing in self.standings if isinstance(standing, Score)]

    @property
    def ranks_selectors(self) -> bool:
        return any("selector" in standing.row.records[0] for standing in self.standings)

    def marked_parts(self, score: Score) -> list[str]:
        """Return the parts on which its table marks a row. A kind is among them only if it sets the rank."""
        if self.contest.conditions or not self.contest.kinds:
            return [SCORE, *self.columns]
        if score.merit is None:
            return []
        return [SCORE] if score.area else score.kinds

    def judge_all_parts(self) -> None:
        """Also give their verdicts to the cells that its own table does not mark."""
        for league in {score.row.league for score in self.scores}:
            for part in self.contest.parts:
                self.judge_part(part, league)

    def judge_part(self, part: str, league: str) -> None:
        """Give the cells of one league their verdicts on one part, unless they have them."""
        cells = {
            s.entrant: s.cells[part_key(part)] for s in self.scores if s.row.league == league and s.cell(part)
        }
        if not any(cell.verdict for cell in cells.values()):
            judge_on(self.contest, self.contest.parts[part], cells)


def _merit(contest: Contest, score: Estimate) -> float:
    """Return a number by which scores sort from worst to best. Rounding errors break no tie."""
    return contest.averages.sign * round(score.mean, 12)


def judge_on(contest: Contest, cases: Sequence[Case], cells: Mapping[Entrant, Cell]) -> None:
    averages = contest.averages
    merit = {entrant: _merit(contest, cell.estimate) for entrant, cell in cells.items()}
    judge(cells, merit, partial(averages.gap, cases=cases), contest.tracks[0].metric(contest.metric))


def benchmark_board(
    contest: Contest, wanted: Container[str] | None, own: Container[str]
) -> Scoreboard | None:
    """Rank the entrants that have one of the `wanted` trials. None unless one has a whole kind of data.

    Of the trials that are not one's `own`, it shows only what it can rank.
    """
    entrants = [
        entrant
        for entrant in contest.chosen(wanted)
        if entrant.has_all(contest.cases_due(entrant)) or has_any(entrant.row.records, own)
    ]
    if not any(map(contest.has_a_say, entrants)):
        return None
    if contest.baseline and contest.baseline not in entrants and not contest.conditions:
        entrants.append(contest.baseline)
    board = scoreboard_of(contest, entrants, contest.baseline)
    board.baseline = contest.benchmark.baseline
    board.notes += [Note(text, is_warning=True) for text in contest.what_does_not_count(wanted, own)]
    if not contest.baseline:
        text = f"These results lack {board.baseline}, the baseline."
        board.notes.append(Note(text, advice="--reference adds shipped rows.", is_warning=True))
    return board


def only_leagues_of(board: Scoreboard, trials: Container[str]) -> Scoreboard:
    """Keep the baseline, and the rows that are ranked with one that has some of these trials."""
    sections = {score.section for score in board.scores if has_any(score.row.records, trials)}
    baseline = board.contest.baseline
    scores = [score for score in board.scores if score.section in sections or score.entrant is baseline]
    return attrs.evolve(board, standings=list(scores))


def scoreboard_of(
    contest: Contest, entrants: Iterable[Entrant], baseline: Entrant | None = None
) -> Scoreboard:
    """Rank some entrants of a contest, and set each against the baseline."""
    scores = [score_of(contest, entrant, baseline) for entrant in entrants]
    scores = one_for_each_grid(contest, scores, keep=baseline)
    for score in scores:
        score.section = _section(contest, score)
    scores.sort(key=partial(_table_order, contest))
    points = {part_key(part): {"part": part} for part in [*contest.parts, NO_LABELS]}
    board = Scoreboard(
        track=Track(contest.title, [score.row for score in scores], points),
        metric=contest.metric,
        ranked_points=[part_key(SCORE)],
        standings=list(scores),
        notes=general_notes(contest, scores),
        contest=contest,
        columns=[CLEAN, *contest.conditions] if contest.conditions else contest.kinds or contest.tasks,
    )
    for score in scores:
        for part in board.marked_parts(score):
            if score.cell(part) and not score.cells[part_key(part)].verdict:
                board.judge_part(part, score.row.league)
    for section in by_section(scores):
        give_places(contest, section, contest.cases_due(section[0].entrant))
        for kind in section[0].kinds:
            means = {score: score.cells[part_key(kind)].estimate for score in section}
            for score, place in places({s: _merit(contest, mean) for s, mean in means.items()}).items():
                score.kind_places[kind] = place
    for score in scores:
        if score.area:
            score.rank = score.place = score.section_place
    return board


def by_section(scores: Iterable[Score]) -> list[list[Score]]:
    """Return the groups of rows that are ranked against each other."""
    sections = defaultdict(list)
    for score in scores:
        if score.merit is not None:
            sections[score.section].append(score)
    return list(sections.values())


def give_places(contest: Contest, section: Sequence[Score], cases: Sequence[Case]) -> None:
    """Give the rows of one section, which are in order, their places, and the first its lead."""
    for score, place in places({score: score.merit or 0 for score in section}).items():
        score.section_place = place
    if len(section) > 1:
        first, second, *_ = section
        first.lead = contest.averages.gap(first.entrant, second.entrant, cases)


def general_notes(contest: Contest, scores: Sequence[Score]) -> list[Note]:
    notes = [DEV_NOTE] if is_dev(contest.tracks[0].sample) else []
    return notes + pretraining_notes(score.row for score in scores)


def pretraining_notes(rows: Iterable[Row]) -> list[Note]:
    """Return a note if some of these rows ran a pre-trained model on public data."""
    trials = (trial for row in rows for trial in row.records)
    if any(trial["pretrained"] and not entry_in(trial, "dataset").get("paths") for trial in trials):
        return [Note("Pre-trained models may have met these public datasets in their own training.")]
    return []


def score_of(contest: Contest, entrant: Entrant, baseline: Entrant | None, kind: str | None = None) -> Score:
    """Measure an entrant on every part. It is ranked on all that it must run, or on one `kind` of data."""
    averages = contest.averages
    measured = {part: averages.score(entrant, cases) for part, cases in contest.parts.items()}
    cells = {part_key(part): Cell.of(found) for part, found in measured.items() if found}
    due = contest.parts[kind] if kind else contest.cases_due(entrant)
    tasks = list(dict.fromkeys(task for task, _ in due))
    on_due = averages.score(entrant, due)
    score = Score(
        row=entrant.row,
        cells=cells,
        flags=contest.flags(entrant),
        cost=cost_on(contest, entrant, due) if on_due else Cost(),
        area=cells.get(part_key(SCORE)),
        disclosures=contest.disclosures.about(entrant.samples),
        entrant=entrant,
        kinds=[kind] if kind else contest.kinds_due(entrant),
        merit=_merit(contest, on_due.on_this_test_set) if on_due else None,
        changes=_changes(contest, entrant),
    )
    if not contest.conditions:
        score.curve = contest.curve(entrant, tasks)
    if 0 in score.curve:
        score.cells[part_key(NO_LABELS)] = Cell(score.curve[0], on_new_data=None)
    if baseline and baseline.has_all(due):
        _set_against(contest, score, baseline, tasks)
    return score


def _set_against(contest: Contest, score: Score, baseline: Entrant, tasks: Sequence[str]) -> None:
    averages = contest.averages
    for task in tasks if score.merit is not None and baseline is not score.entrant else ():
        theirs = averages.score(baseline, contest.parts[task])
        assert theirs is not None
        gap = score.cells[part_key(task)].estimate.mean - theirs.on_this_test_set.mean
        score.gains[task] = averages.sign * gap
    our_curve = {size: averages.sign * mean.mean for size, mean in score.curve.items()}
    their_curve = {
        size: averages.sign * mean.mean for size, mean in averages.curve(baseline, tasks).items() if size
    }
    if 0 in our_curve:
        score.baseline_needs = labels_needed(their_curve, our_curve.pop(0))
    if our_curve and score.merit is not None:
        score.against_random = mean_ratio(list(labels_ratios(our_curve, their_curve).values()))


def _changes(contest: Contest, entrant: Entrant) -> dict[str, float]:
    changes = {}
    for condition in contest.conditions:
        under_it = contest.averages.score(entrant, contest.parts[condition])
        clean = contest.averages.score(entrant, contest.cases_without(condition))
        if under_it and clean:
            changes[condition] = under_it.on_this_test_set.mean - clean.on_this_test_set.mean
    return changes


def cost_on(contest: Contest, entrant: Entrant, cases: Sequence[Case]) -> Cost:
    """Return what one repeat of these cases costs the entrant."""
    by_task = defaultdict(list)
    for case in cases:
        curve = entrant.curves[case]
        points = [curve.points[size] for size in contest.benchmark.sizes]
        by_task[case[0]].append(cost_of(curve.row, points))
    return sum((reduce(Cost.sharing_features_with, costs) for costs in by_task.values()), Cost())


def one_for_each_grid(contest: Contest, scores: Sequence[Score], keep: Entrant | None) -> list[Score]:
    """Of the ranked settings of one method, keep the best. On the dev split each keeps its rank."""
    if is_dev(contest.tracks[0].sample):
        return list(scores)
    tried = Counter(_grid(entrant) for entrant in contest.chosen() if entrant is not keep)
    grids = defaultdict(list)
    for score in scores:
        if score.merit is not None and score.entrant is not keep:
            grids[_grid(score.entrant), tuple(score.kinds)].append(score)
    beaten: set[Score] = set()
    for (grid, _), settings in grids.items():
        best = max(settings, key=lambda score: (score.merit, -len(score.row.label)))
        best.settings_tried = tried[grid]
        best.best_of = len(settings)
        beaten.update(score for score in settings if score is not best)
    return [score for score in scores if score not in beaten]


def _grid(entrant: Entrant) -> tuple[object, ...]:
    """Return a key that the settings of one method share."""
    trial = entrant.samples[0]
    if entrant.is_head:  # its encoder varies by task
        names = head_name(trial), trial["regularizer"]["name"], entry_in(trial, "selector")["name"]
        return *names, entrant.version, entrant.row.league
    return grid_key(trial), entrant.row.league, entrant.row.is_borrowed


def _section(contest: Contest, score: Score) -> str:
    if score.merit is None:
        return UNRANKED
    scope = "" if score.kinds == contest.kinds else f"on {' and '.join(score.kinds)} only"
    return ", ".join(filter(None, [scope, score.row.league]))


def _table_order(contest: Contest, score: Score) -> tuple[object, ...]:
    if score.merit is None:
        return True, [], "", 0, score.row.label
    kinds = [] if score.kinds == contest.kinds else list(map(contest.kinds.index, score.kinds))
    return False, kinds, score.row.league, -score.merit, score.row.label
