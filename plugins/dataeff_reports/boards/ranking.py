"""Ranks the rows of one track on one metric."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

import attrs

from dataeff_core.analysis import (
    LEAST_REPEATS,
    Draw,
    Estimate,
    Measured,
    Row,
    Term,
    Track,
    measure,
    paired_draws,
    wilson_interval,
)
from dataeff_core.contract import FRACTION, RATIO
from dataeff_core.store import entry_in
from dataeff_reports.boards.cost import Cost, cost_of
from dataeff_reports.boards.curves import (
    DescriptionLength,
    Needed,
    area_terms,
    description_length,
    gap,
    labels_needed,
    labels_ratios,
    mean_curve,
    typical_ratio,
)
from dataeff_reports.boards.methods import grid_key
from dataeff_reports.boards.notes import Note
from dataeff_reports.boards.significance import Cell, Verdict, judge, places

TARGET = 0.9
"""The score for which the labels needed are shown."""
EPSILON = 0.5
"""The log loss, in nats, from which the surplus description length is counted."""
MIXED = "mixes trials from different versions of the source"
WHY_UNRANKED = {"coverage": "Coverage should be close to 90%, so a higher one is no better."}
"""The metrics on which no row is better than another."""
_MISSING_POINTS_NAMED = 4


@attrs.define(eq=False, kw_only=True)
class Standing:
    """A row of a board, with its scores. A row that lacks a ranked point has no `rank`."""

    row: Row
    cells: dict[bytes, Cell]
    flags: list[str]
    """What is wrong with its trials."""
    cost: Cost
    area: Cell | None = None
    """The area under the curve, or else the mean over the points, with its verdict."""
    rank: int | None = None
    place: int | None = None
    """Its rank, if it has a rival in its league."""
    lead: Measured | None = None
    """Of the first row of a league: its score less that of the second."""
    needed: Needed | None = None
    """The size at which it reaches the board's target."""
    against_random: Needed | None = None
    """How many times its selector's labels the same learner needs if they are chosen at random."""
    baseline_needs: Needed | None = None
    """The size at which the board's baseline matches this row's score with no labels."""
    description_length: DescriptionLength | None = None
    best_of: int = 1
    """The number of settings of its method among which its test score picked it."""
    disclosures: dict[str, str] = attrs.Factory(dict)
    """What a benchmark discloses about the parts of its method, by name."""

    @property
    def score(self) -> Estimate | None:
        """The area on this test set."""
        return self.area.estimate if self.area else None

    @property
    def on_new_data(self) -> Estimate | None:
        return self.area.on_new_data if self.area else None

    @property
    def verdict(self) -> Verdict | None:
        return self.area.verdict if self.area else None

    @property
    def best(self) -> bool:
        return bool(self.area and self.area.best)


@attrs.define(eq=False, kw_only=True)
class Board:
    """The rows of one track, in the order of their leagues and ranks on one metric."""

    track: Track
    metric: str
    ranked_points: list[bytes]
    standings: list[Standing] = attrs.Factory(list)
    target: float = TARGET
    baseline: str = ""
    """The label of the row against which others are measured in labels."""
    notes: list[Note] = attrs.Factory(list)
    is_testable: bool = True
    """False where no two rows can be tested against each other."""

    @property
    def higher_is_better(self) -> bool:
        return self.track.metric(self.metric).higher_is_better

    @property
    def is_headline(self) -> bool:
        return bool(self.metric == self.track.summary["metric"])


def sign_of(track: Track, metric: str) -> int:
    """Return 1 for a metric on which higher is better, and otherwise -1."""
    return 1 if track.metric(metric).higher_is_better else -1


def rank(
    track: Track, metric: str, *, target: float = TARGET, all_points: bool = False, epsilon: float = EPSILON
) -> Board:
    """Rank on all points, or on those that at least half of the rows have tried. The size 0 sets no rank."""
    tried_by = {
        point: sum(point in row.finished or point in row.failed for row in track.rows)
        for point in track.points
        if point != track.zero_point
    }
    enough = 0 if all_points else min(len(track.rows) / 2, max(tried_by.values()))
    points = [point for point, count in tried_by.items() if count >= enough]
    board = Board(track=track, metric=metric, ranked_points=points, target=target)
    board.standings = [_standing(board, row, epsilon) for row in track.rows]
    if metric in WHY_UNRANKED:
        for standing in board.standings:
            standing.needed = standing.against_random = None
        board.notes.append(Note(f"{WHY_UNRANKED[metric]} The rows are not ranked.", is_warning=True))
        return board
    complete = [standing for standing in board.standings if _can_be_ranked(standing, points)]
    for league in {standing.row.league for standing in complete}:
        _rank_league(board, {each.row: each for each in complete if each.row.league == league})
    board.standings.sort(key=lambda each: (each.row.league, each.rank is None, each.rank, each.row.label))
    board.is_testable = len(complete) < 2 or any(standing.verdict != "untested" for standing in complete)
    if len(points) < len(tried_by):
        labels = ", ".join(map(track.point_label, points))
        board.notes.append(Note(f"Ranked on the points that most rows share: {labels}.", is_warning=True))
    if len(complete) > 1:
        board.notes += _fairness_notes(board, complete)
        _count_settings(board)
    return board


def _can_be_ranked(standing: Standing, points: Sequence[bytes]) -> bool:
    has_points = all(point in standing.cells and not standing.row.failed[point] for point in points)
    return has_points and MIXED not in standing.flags


def _rank_league(board: Board, standings: Mapping[Row, Standing]) -> None:
    track, metric = board.track, board.metric
    sign = sign_of(track, metric)

    def judge_on(points: Sequence[bytes], cells: Mapping[Row, Cell]) -> dict[Row, float]:
        merit = {row: sign * score for row, score in _without_luck(board, cells, points).items()}
        judge(cells, merit, partial(gap, track, points=points, metric=metric), track.metric(metric))
        return merit

    for point in track.points:
        rows = [row for row in standings if point in standings[row].cells and not row.failed[point]]
        judge_on([point], {row: standings[row].cells[point] for row in rows})
    measured = {row: measure(area_terms(track, row, board.ranked_points), metric) for row in standings}
    areas = {row: Cell.of(area) for row, area in measured.items() if area}
    place_of = places(judge_on(board.ranked_points, areas))
    for row, area in areas.items():
        standings[row].area = area
        standings[row].place = place_of.get(row)
        standings[row].rank = place_of.get(row, 1)
    if place_of:
        first, second, *_ = sorted(place_of, key=lambda row: (place_of[row], row.label))
        standings[first].lead = gap(track, first, second, board.ranked_points, metric)


def _without_luck(board: Board, cells: Mapping[Row, Cell], points: Sequence[bytes]) -> dict[Row, float]:
    """Return each score less the luck of its draws, which the rows with the most repeats reveal."""
    scores = {row: cell.estimate.mean for row, cell in cells.items()}
    # A row whose scores scatter more than this has wild fits, which say nothing of the draws.
    widest = 1.0
    if scores and board.track.metric(board.metric).unit not in (FRACTION, RATIO):
        widest = abs(max(scores.values()) if board.higher_is_better else min(scores.values()))
    for term in area_terms(board.track, board.track.rows[0], points):
        columns = {row: row.column(term.point, board.metric) for row in cells}
        most_repeats = max(map(len, columns.values()), default=0)
        deviations: dict[Draw, list[float]] = defaultdict(list)
        for column in columns.values():
            if len(column) < most_repeats or max(column.values()) - min(column.values()) > widest:
                continue
            mean = fmean(column.values())
            for draw, value in column.items():
                deviations[draw].append(value - mean)
        luck = {draw: fmean(values) for draw, values in deviations.items()}
        for row, column in columns.items():
            scores[row] -= term.weight * fmean([luck.get(draw, 0) for draw in column])
    return {row: round(score, 12) for row, score in scores.items()}


def _standing(board: Board, row: Row, epsilon: float) -> Standing:
    track = board.track
    cells = {point: _cell(board, row, point) for point in track.points if row.column(point, board.metric)}
    accuracy = track.accuracy_metric(board.metric)
    accuracies = mean_curve(track, row, accuracy) if accuracy else {}
    return Standing(
        row=row,
        cells=cells,
        flags=_flags(board, row, cells),
        cost=cost_of(row, cells),
        needed=labels_needed(accuracies, board.target) if accuracies else None,
        against_random=_against_random(track, row, board.metric),
        description_length=description_length(track, row, epsilon),
    )


def _cell(board: Board, row: Row, point: bytes) -> Cell:
    measured = measure([Term(row, point, 1)], board.metric)
    assert measured is not None
    cell = Cell.of(measured)
    trial = next(iter(row.finished[point].values()))
    n_items = trial["n_validation"] if board.metric.startswith("validation_") else trial["n_test"]
    is_share = board.track.metric(board.metric).unit == FRACTION and math.isfinite(cell.estimate.bounds[1])
    if is_share and n_items and board.track.summary["shared_test"]:
        low, high = wilson_interval(cell.estimate.mean, n_items)
        cell.test_margin = (high - low) / 2
    return cell


def _flags(board: Board, row: Row, cells: Mapping[bytes, Cell]) -> list[str]:
    if row.finished and not cells:
        return [f"it has no {board.metric}"]
    flags = []
    missing = [board.track.point_name(p) for p in board.ranked_points if p not in cells and not row.failed[p]]
    if len(missing) > _MISSING_POINTS_NAMED:
        missing[_MISSING_POINTS_NAMED:] = ["..."]
    if missing:
        flags.append(f"incomplete, missing {'; '.join(missing)}")
    n_failed = row.failed.total()
    if n_failed:
        flags.append("1 failed trial" if n_failed == 1 else f"{n_failed} failed trials")
    if row.mixes_sources():
        flags.append(MIXED)
    return flags


def random_twin(track: Track, row: Row) -> Row | None:
    """Return the row with the same learner on random labels, if this row has a selector."""
    if "selector" not in row.records[0]:
        return None
    ours = row.records[0]["identity"]
    for other in track.rows:
        theirs = other.records[0]["identity"]
        is_same_learner = (ours["learner"], ours["regularizer"]) == (theirs["learner"], theirs["regularizer"])
        if is_same_learner and entry_in(other.records[0], "selector")["name"] == "random":
            return other
    return None


def _against_random(track: Track, row: Row, metric: str) -> Needed | None:
    twin = random_twin(track, row)
    if twin is None:
        return None
    chosen = mean_curve(track, row, metric)
    at_random = mean_curve(track, twin, metric)
    sizes = sorted(chosen.keys() & at_random.keys())
    if not sizes:
        return None
    sign = sign_of(track, metric)
    ratios = labels_ratios({n: sign * chosen[n] for n in sizes}, {n: sign * at_random[n] for n in sizes})
    return typical_ratio(list(ratios.values()))


def _fairness_notes(board: Board, complete: Sequence[Standing]) -> list[Note]:
    """Return a note on each thing that limits how the rows can be compared."""
    rows = [standing.row for standing in complete]
    are_repeats_unequal = are_samples_unequal = False
    for point in board.ranked_points:
        draws = [set(row.column(point, board.metric)) for row in rows]
        are_repeats_unequal |= any(each != draws[0] for each in draws)
        are_samples_unequal |= len(paired_draws(rows, point, board.metric)) < len(set.intersection(*draws))
    notes = []
    if are_repeats_unequal:
        notes.append(
            Note("Repeats are unequal: ranks allow for the luck of each row's draws, and tests pair them.")
        )
    if are_samples_unequal:
        text = "Some rows drew other samples for the same seed and repeat. Such trials are not paired."
        notes.append(Note(text, is_warning=True))
    if not board.is_testable:
        notes.append(_why_untested(board.metric, complete))
    return notes


def _why_untested(metric: str, complete: Sequence[Standing]) -> Note:
    second_most = sorted(standing.score.n for standing in complete if standing.score)[-2]
    if second_most >= LEAST_REPEATS:
        text = f"No two rows can be tested: they share too few draws, or {metric} is not kept by item."
        return Note(text, is_warning=True)
    few = "One repeat" if second_most == 1 else "Two repeats"
    return Note(
        f"{few} cannot tell rows apart.", advice=f"Add --repeats {LEAST_REPEATS} or more.", is_warning=True
    )


def _count_settings(board: Board) -> None:
    """Note of each leader how many settings of its method it was picked from."""

    def grid(row: Row) -> tuple[bytes, str, bool]:
        return grid_key(row.records[0]), row.league, row.is_borrowed

    sizes = Counter(map(grid, board.track.rows))
    leaders = {grid(standing.row): standing for standing in board.standings if standing.rank == 1}
    for key, leader in leaders.items():
        leader.best_of = sizes[key]
