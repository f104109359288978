"""Ranks the rows of one track on one metric."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

import attrs

from dataeff_core.analysis import (
    LEAST_REPEATS,
    Cell,
    DescriptionLength,
    Draw,
    Estimate,
    Measured,
    Needed,
    Row,
    Term,
    Track,
    Verdict,
    accuracy_metric,
    common_draws,
    curve_terms,
    gap,
    judge,
    labels_needed,
    measure,
    paired_draws,
    places,
    sampling_margin,
)
from dataeff_core.contract import FRACTION
from dataeff_reports.boards.row_measures import (
    against_random,
    description_length_of,
    is_timed_on_gpu,
    mean_curve,
    seconds_of,
)
from dataeff_reports.boards.sweeps import grid_key

EPSILON = 0.5
"""The log loss, in nats, from which the surplus description length is counted."""


@attrs.define(eq=False)
class Standing:
    """A row of a board, with its scores. A row that lacks a ranked point has no `rank`."""

    row: Row
    cells: dict[bytes, Cell]
    flags: list[str]
    seconds: float
    """The compute time of one repeat of all its points."""
    needed: Needed | None
    rank: int | None = None
    score: Estimate | None = None
    """The area under the curve, or else the mean over the points, on this test set."""
    best: bool = False
    area: Cell | None = None
    """The score with its verdict."""
    place: int | None = None
    """Its rank, if it has a rival in its league."""
    lead: Measured | None = None
    """Of the first row of a league: its score less that of the second."""
    against_random: Needed | None = None
    """How many times its selector's labels the same learner needs if they are chosen at random."""
    description_length: DescriptionLength | None = None
    timed_on_gpu: bool = False

    @property
    def on_new_data(self) -> Estimate | None:
        return self.area.on_new_data if self.area else None

    @property
    def verdict(self) -> Verdict | None:
        return self.area.verdict if self.area else None


@attrs.define(eq=False)
class Board:
    """The rows of one track, in the order of their leagues and ranks on one metric."""

    track: Track
    metric: str
    higher_is_better: bool
    ranked_points: list[bytes]
    standings: list[Standing]
    target: float
    notes: list[str]
    is_testable: bool = True
    """False where no two rows can be tested against each other."""

    @property
    def is_headline(self) -> bool:
        return bool(self.metric == self.track.summary["metric"])


def higher_is_better(track: Track, metric: str) -> bool:
    return track.metric(metric).higher_is_better


def rank(
    track: Track, metric: str, *, target: float = 0.9, all_points: bool = False, epsilon: float = EPSILON
) -> Board:
    """Rank on all points, or on those that at least half of the rows have tried."""
    tried = {p: sum(p in row.finished or p in row.failed for row in track.rows) for p in track.points}
    enough = 0 if all_points else min(len(track.rows) / 2, max(tried.values()))
    points = [point for point, count in tried.items() if count >= enough]
    board = Board(track, metric, higher_is_better(track, metric), points, [], target, [])
    accuracy = accuracy_metric(track, metric)
    board.standings = [_standing(board, row, accuracy, epsilon) for row in track.rows]
    complete = [s for s in board.standings if all(p in s.cells and not s.row.failed[p] for p in points)]
    for league in {standing.row.league for standing in complete}:
        _rank_league(board, {s.row: s for s in complete if s.row.league == league})
    board.standings.sort(key=lambda s: (s.row.league, s.rank is None, s.rank, s.row.label))
    board.is_testable = len(complete) < 2 or any(s.verdict != "untested" for s in complete)
    board.notes += _fairness_notes(board, complete)
    return board


def _rank_league(board: Board, standings: Mapping[Row, Standing]) -> None:
    track, metric = board.track, board.metric
    sign = 1 if board.higher_is_better else -1

    def judged(cells: Mapping[Row, Cell], points: Sequence[bytes]) -> dict[Row, float]:
        merit = {row: sign * score for row, score in _without_luck(board, cells, points).items()}
        judge(cells, merit, partial(gap, track, points=points, metric=metric), sign)
        return merit

    for p in track.points:
        judged({row: s.cells[p] for row, s in standings.items() if p in s.cells and not row.failed[p]}, [p])
    areas = {
        row: Cell(found.on_this_test_set, on_new_data=found.on_new_data)
        for row in standings
        if (found := measure(curve_terms(track, row, board.ranked_points), metric))
    }
    place = places(judged(areas, board.ranked_points))
    for row, area in areas.items():
        standing = standings[row]
        standing.area, standing.score, standing.best = area, area.estimate, area.best
        standing.place, standing.rank = place.get(row), place.get(row, 1)
    if place:
        first, second, *_ = sorted(place, key=lambda row: (place[row], row.label))
        standings[first].lead = gap(track, first, second, board.ranked_points, metric)


def _without_luck(board: Board, cells: Mapping[Row, Cell], points: Sequence[bytes]) -> dict[Row, float]:
    """Return each score less the luck of its draws, which the rows with the most repeats reveal."""
    found = {row: cell.estimate.mean for row, cell in cells.items()}
    for term in curve_terms(board.track, board.track.rows[0], points):
        columns = {row: row.column(term.point, board.metric) for row in cells}
        most = max(map(len, columns.values()), default=0)
        anchors = [(column, fmean(column.values())) for column in columns.values() if len(column) == most]
        luck: dict[Draw, list[float]] = defaultdict(list)
        for column, mean in anchors:
            for draw, value in column.items():
                luck[draw].append(value - mean)
        for row, column in columns.items():
            found[row] -= term.weight * fmean(fmean(luck.get(draw, [0])) for draw in column)
    return {row: round(score, 12) for row, score in found.items()}


def _standing(board: Board, row: Row, accuracy: str | None, epsilon: float) -> Standing:
    track = board.track
    cells = {point: cell for point in track.points if (cell := _cell(board, row, point))}
    flags = []
    if missing := [track.point_name(p) for p in board.ranked_points if p not in cells and not row.failed[p]]:
        flags.append(f"incomplete, missing {'; '.join(missing[:4])}{'; ...' if len(missing) > 4 else ''}")
    if failed := row.failed.total():
        flags.append(f"{failed} failed trial{'s' if failed > 1 else ''}")
    if row.mixes_sources():
        flags.append("mixes trials from different versions of the source")
    if row.finished and not any(row.column(point, board.metric) for point in row.finished):
        flags = [f"it has no {board.metric}"]
    means = mean_curve(track, row, accuracy) if accuracy else {}
    return Standing(
        row,
        cells,
        flags,
        seconds_of(row, cells),
        labels_needed(list(means), list(means.values()), board.target) if means else None,
        against_random=against_random(track, row, board.metric),
        description_length=description_length_of(track, row, epsilon),
        timed_on_gpu=is_timed_on_gpu(row, cells),
    )


def _cell(board: Board, row: Row, point: bytes) -> Cell | None:
    if not (found := measure([Term(row, point, 1)], board.metric)):
        return None
    mean, sample = found.on_this_test_set, next(iter(row.finished[point].values()))
    images = sample["n_validation"] if board.metric.startswith("validation_") else sample["n_test"]
    is_share = board.track.metric(board.metric).unit == FRACTION and math.isfinite(mean.bounds[1])
    has_margin = is_share and images and board.track.summary["shared_test"]
    return Cell(
        mean, sampling_margin(mean.mean, images) if has_margin else None, on_new_data=found.on_new_data
    )


def _fairness_notes(board: Board, complete: Sequence[Standing]) -> list[str]:
    """Return a note on each thing that limits how the rows can be compared."""
    track, notes = board.track, []
    if len(board.ranked_points) < len(track.points):
        labels = ", ".join(map(track.point_label, board.ranked_points))
        notes.append(f"Ranked on the points that most rows share: {labels}.")
    if len(complete) < 2:
        return notes
    rows = [standing.row for standing in complete]
    columns = {point: [row.column(point, board.metric) for row in rows] for point in board.ranked_points}
    if any(column.keys() != each[0].keys() for each in columns.values() for column in each):
        notes.append(
            "Repeats are unequal: ranks allow for the luck of each row's draws, and tests pair them."
        )
    if any(len(paired_draws(rows, p, board.metric)) < len(common_draws(each)) for p, each in columns.items()):
        notes.append("Some rows drew other samples for the same seed and repeat. Such trials are not paired.")
    if not board.is_testable:
        counts = [standing.score.n for standing in complete if standing.score]
        if (second_most := sorted(counts)[-2]) < LEAST_REPEATS:
            few = "One repeat" if second_most == 1 else "Two repeats"
            notes.append(f"{few} cannot tell rows apart; add --repeats {LEAST_REPEATS} or more.")
        else:
            notes.append(
                f"No two rows can be tested: they share too few draws, or {board.metric} is not kept by item."
            )
    leaders = {grid_key(standing.row): standing.row for standing in complete if standing.rank == 1}
    return notes + [note for leader in leaders.values() if (note := _picked_from_a_grid(leader, track.rows))]


def _picked_from_a_grid(leader: Row, rows: Sequence[Row]) -> str | None:
    count = sum(grid_key(row) == grid_key(leader) for row in rows)
    if count < 2:
        return None
    return (
        f"{leader.label} is the best of a grid of {count} settings, picked on test scores, so it reads high. "
        "tune(...) and --select validation choose without them."
    )
