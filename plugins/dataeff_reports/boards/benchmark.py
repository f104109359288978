"""Ranks the entrants of a benchmark by one score over its tasks."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import partial
from itertools import groupby, islice, pairwise
from statistics import fmean

import attrs

from dataeff_core import Benchmark, Record, Suite
from dataeff_core.analysis import (
    Cell,
    Estimate,
    Measured,
    Needed,
    Term,
    Track,
    accuracy_metric,
    independent_sum,
    judge,
    key_of,
    labels_needed,
    mean_ratio,
    measure,
    places,
)
from dataeff_reports.boards.entrants import (
    CLEAN,
    Entrant,
    Part,
    Search,
    entrants_of,
    head_method,
    task_tracks,
)
from dataeff_reports.boards.ranking import Board, Standing
from dataeff_reports.boards.row_measures import is_timed_on_gpu, seconds_of

SCORE = "score"


def part_key(name: str) -> bytes:
    """Return the point of a score table at which the score, a kind, a condition or a task stands."""
    return key_of({"part": name})


@attrs.define(eq=False)
class Scorer:
    """Measures entrants on the parts of a benchmark, each of which is a mean over some tasks."""

    metric: str
    parts: Mapping[str, Sequence[Part]]
    _curves: dict[object, dict[int, Estimate]] = attrs.Factory(dict)
    _measured: dict[object, Measured | None] = attrs.Factory(dict)

    def score(self, entrant: Entrant, part: str) -> Measured | None:
        return self._sum([(entrant, self.parts[part], 1)])

    def gap(self, first: Entrant, second: Entrant, part: str) -> Measured | None:
        return self._sum([(first, self.parts[part], 1), (second, self.parts[part], -1)])

    def curve(self, entrant: Entrant, tasks: Sequence[str]) -> dict[int, Estimate]:
        if (key := (entrant, *tasks)) not in self._curves:
            self._curves[key] = entrant.curve(tasks, self.metric)
        return self._curves[key]

    def change(self, entrant: Entrant, condition: str) -> float | None:
        """Return the score under a condition less that on the same tasks when they are clean."""
        clean = self._sum([(entrant, [(task, CLEAN) for task, _ in self.parts[condition]], 1)])
        under_it = self.score(entrant, condition)
        return under_it.on_this_test_set.mean - clean.on_this_test_set.mean if clean and under_it else None

    def _sum(self, sides: Sequence[tuple[Entrant, Sequence[Part], int]]) -> Measured | None:
        """Conditions weigh alike, and so do the tasks of each. Tasks are independent of each other."""
        by_task: dict[str, list[tuple[Entrant, str, float]]] = defaultdict(list)
        for entrant, parts, sign in sides:
            if not entrant.complete.issuperset(parts):
                return None
            conditions = [condition for _, condition in parts]
            for task, condition in parts:
                by_task[task].append(
                    (entrant, condition, sign / len(set(conditions)) / conditions.count(condition))
                )
        found = []
        for task, terms in by_task.items():
            share = sum(weight for *_, weight in terms if weight > 0)
            key = (
                task,
                tuple(
                    (entrant, condition, round(weight / share, 12)) for entrant, condition, weight in terms
                ),
            )
            if key not in self._measured:
                areas = (Term(entrant.areas[task], key_of(c), weight) for entrant, c, weight in key[1])
                self._measured[key] = measure(areas, self.metric)
            if not (measured := self._measured[key]):
                return None
            found.append((share, measured))
        new = [(share, each.on_new_data) for share, each in found if each.on_new_data]
        return Measured(
            independent_sum([(share, each.on_this_test_set) for share, each in found]),
            independent_sum(new) if len(new) == len(found) else None,
        )


@attrs.define(eq=False, kw_only=True)
class Score(Standing):
    """A row of a score table. Its `rank` is on the whole benchmark, and `against_random` its labels saved."""

    entrant: Entrant
    places_by_kind: dict[str, int] = attrs.Factory(dict)
    worst: tuple[str, float] | None = None
    """The task on which it does worst against the baseline, and the gap there."""
    changes: dict[str, float | None] = attrs.Factory(dict)
    """For each condition, the score under it less that on clean data."""
    curve: dict[int, Estimate] = attrs.Factory(dict)
    """The mean over its tasks, by size."""


@attrs.define(eq=False, kw_only=True)
class Scoreboard(Board):
    """A board whose points are the parts of a benchmark: the score, kinds, conditions and tasks."""

    suite: str
    summary: str
    benchmark: Benchmark
    repeats: int
    scorer: Scorer
    tracks: list[Track]
    """The tasks' own tracks."""

    @property
    def scores(self) -> list[Score]:
        return [standing for standing in self.standings if isinstance(standing, Score)]

    @property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(task.kind for task in self.benchmark.tasks))

    @property
    def conditions(self) -> list[str]:
        return [condition for condition in self.benchmark.conditions if condition in self.scorer.parts]

    @property
    def covered(self) -> set[str]:
        """The ids of the trials that it stands for. A task's track with further points keeps its board."""
        found: set[str] = set()
        for track in self.tracks:
            rows = [row for row in track.rows if head_method(row.records[0]) != self.benchmark.baseline]
            sizes, points = track.sizes, {point for row in rows for point in (*row.finished, *row.failed)}
            if all(sizes.get(point) in self.benchmark.sizes for point in points):
                found.update(record["id"] for row in track.rows for record in row.records)
        return found

    @property
    def ranks_selectors(self) -> bool:
        return any("selector" in standing.row.records[0] for standing in self.standings)


def scoreboards_of(
    suites: Mapping[str, Suite],
    samples: Sequence[Record],
    search: Search,
    wanted: Container[str] | None = None,
) -> list[Scoreboard]:
    """Rank each benchmark on which some row has a whole kind of data. `wanted` ids choose the rows.

    The `samples` are records that between them have every entry.
    """
    found, names = [], dict[Benchmark, str]()
    for name, suite in suites.items():
        if suite.benchmark:  # several suites may run parts of one
            names[suite.benchmark] = min(name, names.get(suite.benchmark, name), key=len)
    for benchmark, name in names.items():
        tracks, block = task_tracks(benchmark, samples, search), suites[name].blocks[0]
        if not (own_tracks := [track for each in tracks.values() for track in each]):
            continue
        metric = accuracy_metric(own_tracks[0], own_tracks[0].summary["metric"]) or "accuracy"
        entrants = entrants_of(benchmark, tracks, metric, block.seed, block.repeats)
        chosen = [e for e in entrants if wanted is None or any(r["id"] in wanted for r in e.row.records)]
        chosen = [e for e in chosen if not benchmark.conditions or any(c != CLEAN for _, c in e.tried)]
        baseline = next((entrant for entrant in entrants if entrant.is_baseline), None)
        scorer = Scorer(metric, _parts(benchmark, entrants))
        if not any(
            e.complete.issuperset(scorer.parts[task.kind]) for e in chosen for task in benchmark.tasks
        ):
            continue
        chosen += [baseline] if baseline and baseline not in chosen and not benchmark.conditions else []
        points = {part_key(part): {"part": part} for part in scorer.parts}
        track = Track(
            f"The {benchmark.name} benchmark, version {benchmark.version}", [e.row for e in chosen], points
        )
        board = Scoreboard(
            *(track, metric, True, [part_key(SCORE)], [], 0.9, []),
            suite=name,
            summary=suites[name].summary,
            benchmark=benchmark,
            repeats=block.repeats,
            scorer=scorer,
            tracks=own_tracks,
        )
        board.standings = [_score(board, entrant, baseline) for entrant in chosen]
        _rank(board, baseline)
        found.append(board)
    return found


def _parts(benchmark: Benchmark, entrants: Sequence[Entrant]) -> dict[str, list[Part]]:
    """Return what each part averages. A task lacks a condition if it was run only under the others."""
    tried = {part for entrant in entrants for part in entrant.tried if part[1] != CLEAN}
    reached, run = {task for task, _ in tried}, {condition for _, condition in tried}
    scored = [
        (task, condition)
        for condition in benchmark.conditions or [CLEAN]
        for task in benchmark.tasks
        if (task.title, condition) in tried or task.title not in reached or condition not in run
    ]
    parts: dict[str, list[Part]] = defaultdict(list)
    for task, condition in scored:
        for name in (SCORE, task.kind, task.title, *[condition] * (condition != CLEAN)):
            parts[name].append((task.title, condition))
    clean = {CLEAN: [(task.title, CLEAN) for task in benchmark.tasks]} if benchmark.conditions else {}
    return parts | clean


def _score(board: Scoreboard, entrant: Entrant, baseline: Entrant | None) -> Score:
    scorer, benchmark = board.scorer, board.benchmark
    cells = {
        part_key(part): Cell(found.on_this_test_set, on_new_data=found.on_new_data)
        for part in scorer.parts
        if (found := scorer.score(entrant, part))
    }
    # A head must run every task, and a whole learner those of the kinds that it takes.
    kinds = {task.kind for task in benchmark.tasks if entrant.is_head or task.title in entrant.rows}
    due = [part for kind in board.kinds if kind in kinds for part in scorer.parts[kind]]
    tasks = list(dict.fromkeys(task for task, _ in due))
    timed = [
        (entrant.rows[task], [key_of([c, size]) for t, c in due if t == task for size in benchmark.sizes])
        for task in tasks
        if entrant.complete.issuperset(due)
    ]
    score = Score(
        *(entrant.row, cells, entrant.flaws(due), sum(seconds_of(*each) for each in timed), None),
        area=cells.get(part_key(SCORE)),
        timed_on_gpu=any(is_timed_on_gpu(*each) for each in timed),
        entrant=entrant,
        changes={name: scorer.change(entrant, name) for name in board.conditions},
    )
    if not benchmark.conditions and entrant.complete.issuperset(due):
        score.curve = scorer.curve(entrant, tasks)
        if baseline and baseline.complete.issuperset(due):
            score.against_random = _labels_saved(score.curve, scorer.curve(baseline, tasks), benchmark.sizes)
    if baseline and baseline is not entrant:
        areas = {task: (scorer.score(entrant, task), scorer.score(baseline, task)) for task in tasks}
        gaps = {
            task: a.on_this_test_set.mean - b.on_this_test_set.mean
            for task, (a, b) in areas.items()
            if a and b
        }
        score.worst = min(gaps.items(), key=lambda item: item[1]) if len(gaps) == len(tasks) else None
    return score


def _labels_saved(
    ours: Mapping[int, Estimate], theirs: Mapping[int, Estimate], sizes: Sequence[int]
) -> Needed:
    heights = [estimate.mean for estimate in theirs.values()]
    needed = {size: labels_needed(list(theirs), heights, ours[size].mean) for size in sizes}
    # To equal the baseline's first score is no bound.
    exact = {size for size in sizes if abs(ours[size].mean - heights[0]) < 1e-12}
    return mean_ratio(
        [Needed(n.size / size, "=" if size in exact else n.relation) for size, n in needed.items()]
    )


def _rank(board: Scoreboard, baseline: Entrant | None) -> None:
    """Judge the score, the kinds and the conditions, each within the leagues that its tasks make."""
    scorer = board.scorer
    for part in [SCORE, *(board.conditions or board.kinds), *[CLEAN] * bool(board.conditions)]:
        leagues: dict[object, dict[Entrant, Score]] = defaultdict(dict)
        for score in (score for score in board.scores if part_key(part) in score.cells):
            leagues[tuple(score.entrant.rows[task].league for task, _ in scorer.parts[part])][
                score.entrant
            ] = score
        for league in leagues.values():
            cells = {entrant: score.cells[part_key(part)] for entrant, score in league.items()}
            merit = {entrant: round(cell.estimate.mean, 12) for entrant, cell in cells.items()}
            judge(cells, merit, partial(scorer.gap, part=part))
            for entrant, place in places(merit).items():
                if part == SCORE:
                    league[entrant].rank = league[entrant].place = place
                elif part in board.kinds:
                    league[entrant].places_by_kind[part] = place

    def order(score: Score) -> tuple[object, ...]:
        kinds = [n for n, kind in enumerate(board.kinds) if part_key(kind) in score.cells]
        height = fmean([score.cells[part_key(board.kinds[n])].estimate.mean for n in kinds] or [0])
        if score.area:
            return 0, [], score.row.league, -round(score.area.estimate.mean, 12), score.row.label
        return 1 + (score.entrant.is_head or not kinds), kinds, score.row.league, -height, score.row.label

    board.standings = [*sorted(board.scores, key=order)]
    for score in board.scores:
        score.score, score.best = (score.area.estimate, score.area.best) if score.area else (None, False)
    ranked = [score for score in board.scores if score.place]
    for _name, alike in groupby(ranked, lambda score: score.row.league):
        for first, second in islice(pairwise(alike), 1):
            first.lead = scorer.gap(first.entrant, second.entrant, SCORE)
    if not baseline:
        board.notes.append(
            f"These results lack {board.benchmark.baseline}, the baseline. --reference adds it."
        )
