"""Ranks the rows of one track on one metric."""

from collections.abc import Sequence
from statistics import fmean

import attrs

from dataeff_core.analysis import stats
from dataeff_core.analysis.stats import Estimate, Needed
from dataeff_core.analysis.tracks import Column, Draw, Row, Track, common_draws, differences, on_draws
from dataeff_core.contract.metrics import FRACTION


@attrs.define
class Cell:
    estimate: Estimate
    """Over all of the row's repeats at this point."""
    test_margin: float | None
    """The shared test set's own 95% sampling error."""
    best: bool = False


@attrs.define(eq=False)
class Standing:
    row: Row
    cells: dict[bytes, Cell]
    flags: list[str]
    seconds: float
    """The compute time of one repeat of all its points."""
    needed: Needed | None
    rank: int | None = None
    score: Estimate | None = None
    """The area under the curve, or else the mean over the points, on the draws in common."""
    best: bool = False


@attrs.define(eq=False)
class Board:
    track: Track
    metric: str
    higher_is_better: bool
    ranked_points: list[bytes]
    standings: list[Standing]
    target: float
    notes: list[str]
    is_testable: bool = True
    """False with one draw in common: every row would be marked, so tables mark none."""

    @property
    def is_headline(self) -> bool:
        return bool(self.metric == self.track.summary["metric"])


def higher_is_better(track: Track, metric: str) -> bool:
    return track.metric(metric).higher_is_better


def accuracy_metric(track: Track, metric: str) -> str | None:
    """The metric in which a target accuracy is read."""
    name = metric.replace("error", "accuracy")
    return name if name.endswith("accuracy") and name in track.metrics() else None


def rank(track: Track, metric: str, *, target: float = 0.9, all_points: bool = False) -> Board:
    """Rank on all points, or on those that at least half of the rows have tried."""
    tried = {p: sum(p in row.finished or p in row.failed for row in track.rows) for p in track.points}
    enough = 0 if all_points else min(len(track.rows) / 2, max(tried.values()))
    points = [point for point, count in tried.items() if count >= enough]
    board = Board(track, metric, higher_is_better(track, metric), points, [], target, [])
    accuracy = accuracy_metric(track, metric)
    board.standings = [_standing(board, row, accuracy) for row in track.rows]
    complete = [s for s in board.standings if all(p in s.cells and not s.row.failed[p] for p in points)]
    for point in track.points:
        contenders = [s for s in complete if point in s.cells and not s.row.failed[point]]
        for standing, (_, best) in zip(contenders, _contest(board, contenders, [point]), strict=True):
            standing.cells[point].best = best
    for standing, result in zip(complete, _contest(board, complete, points), strict=True):
        standing.score, standing.best = result
    merits = {s: round(s.score.mean * (1 if board.higher_is_better else -1), 12) for s in complete if s.score}
    for standing, merit in merits.items():
        standing.rank = 1 + sum(other > merit for other in merits.values())
    board.standings.sort(key=lambda s: (s.rank is None, s.rank, s.row.label))
    shared = {point: common_draws(s.row.column(point, metric) for s in complete) for point in points}
    board.is_testable = len(complete) < 2 or min(map(len, shared.values())) != 1
    board.notes += _fairness_notes(board, complete, shared)
    return board


def _standing(board: Board, row: Row, accuracy: str | None) -> Standing:
    track, summary = board.track, board.track.summary
    cells = {}
    for point in track.points:
        if column := row.column(point, board.metric):
            mean = stats.estimate(column, summary["trim"])
            sample = next(iter(row.finished[point].values()))
            images = sample["n_validation"] if board.metric.startswith("validation_") else sample["n_test"]
            is_share = (
                summary["shared_test"]
                and track.metric(board.metric).unit == FRACTION
                and images
                and 0 <= mean.mean <= 1
            )
            cells[point] = Cell(mean, stats.sampling_margin(mean.mean, images) if is_share else None)
    flags = []
    if missing := [track.point_name(p) for p in board.ranked_points if p not in cells and not row.failed[p]]:
        flags.append(f"incomplete, missing {'; '.join(missing[:4])}{'; ...' if len(missing) > 4 else ''}")
    if failed := row.failed.total():
        flags.append(f"{failed} failed trial{'s' if failed > 1 else ''}")
    if row.mixes_sources():
        flags.append("mixes trials from different versions of the source")
    seconds = sum(fmean(record["seconds"] for record in row.finished[point].values()) for point in cells)
    curve = {size: row.column(p, accuracy) for p, size in track.sizes.items()} if accuracy else {}
    means = {
        size: stats.estimate(column, summary["trim"]).mean for size, column in sorted(curve.items()) if column
    }
    needed = stats.labels_needed(list(means), list(means.values()), board.target) if means else None
    return Standing(row, cells, flags, seconds, needed)


def _shared_columns(board: Board, standings: Sequence[Standing], point: bytes) -> list[Column]:
    """Each row's values on the draws that all have; on its own if there are none."""
    columns = [standing.row.column(point, board.metric) for standing in standings]
    draws = common_draws(columns)
    return [on_draws(column, draws) for column in columns] if draws else columns


def _contest(board: Board, standings: Sequence[Standing], points: list[bytes]) -> list[tuple[Estimate, bool]]:
    """Each row's score, and whether it is the best or a paired t-test cannot tell it from the best."""
    if not standings:
        return []
    sizes, trim = board.track.sizes, board.track.summary["trim"]
    points = sorted(points, key=lambda point: sizes.get(point, 0))
    weights = stats.area_weights([sizes[p] for p in points]) if sizes else [1 / len(points)] * len(points)
    curves = list(zip(*(_shared_columns(board, standings, point) for point in points), strict=True))
    scores = [stats.weighted_estimate(curve, weights, trim) for curve in curves]
    leader = scores.index((max if board.higher_is_better else min)(scores, key=lambda score: score.mean))
    p_values = {}
    for index, curve in enumerate(curves):
        if index != leader:
            gaps = [differences(ours, theirs) for ours, theirs in zip(curve, curves[leader], strict=True)]
            p_values[index] = stats.weighted_estimate(gaps, weights).p_value if all(gaps) else 1.0
    corrected = dict(zip(p_values, stats.holm(list(p_values.values())), strict=True))
    return [(score, corrected.get(index, 1.0) >= stats.ALPHA) for index, score in enumerate(scores)]


def _fairness_notes(board: Board, complete: Sequence[Standing], shared: dict[bytes, set[Draw]]) -> list[str]:
    track, notes = board.track, []
    if len(board.ranked_points) < len(track.points):
        labels = ", ".join(map(track.point_label, board.ranked_points))
        notes.append(f"Ranked on the points that most rows share: {labels}.")
    if len(complete) < 2:
        return notes
    by_point = {p: [s.row.column(p, board.metric) for s in complete] for p in board.ranked_points}
    fewest = min(map(len, shared.values()))
    if not fewest:
        notes.append(
            "The rows have no draw in common at some point, so each is ranked there on its own draws."
        )
    elif any(len(column) > len(shared[point]) for point, columns in by_point.items() for column in columns):
        notes.append(
            f"Repeats are unequal: ranks and marks use the draws in common ({fewest} or more per point)."
        )
    if not board.is_testable:
        notes.append("One repeat cannot tell rows apart; add --repeats.")
    digests = (
        {s.row.finished[p][draw]["draw"] for s in complete} for p, draws in shared.items() for draw in draws
    )
    if any(len(seen) > 1 for seen in digests):
        notes.append(
            "Some rows drew other samples for the same seed and repeat, so the pairing is imperfect."
        )
    return notes
