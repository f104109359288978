"""Lays a ranked board out as a table."""

from collections.abc import Iterable

import attrs

from dataeff_core.analysis.ranking import Board, Standing
from dataeff_core.analysis.stats import Estimate, trimmed_count
from dataeff_core.render.table import Table, Value

_EMPTY = Value("–")


@attrs.frozen
class Scale:
    """How a table writes its numbers: fractions as percentages, with more digits near 0 and 100."""

    factor: int
    digits: int

    @classmethod
    def fitting(cls, values: Iterable[float]) -> "Scale":
        values = list(values)
        if not all(0 <= value <= 1 for value in values):
            return cls(1, 3)
        return cls(100, 2 if any(0 < min(value, 1 - value) < 0.06 for value in values) else 1)

    @property
    def unit(self) -> str:
        return " (%)" if self.factor == 100 else ""

    def number(self, value: float, sign: str = "") -> str:
        return f"{value * self.factor:{sign}.{self.digits}f}"

    def interval(self, estimate: Estimate, sign: str = "") -> str:
        margin = estimate.margin
        return self.number(estimate.mean, sign) + ("" if margin is None else f" ±{self.number(margin)}")


def scale_of(board: Board) -> Scale:
    return Scale.fitting(
        cell.estimate.mean for standing in board.standings for cell in standing.cells.values()
    )


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.{1 if seconds < 10 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def board_table(board: Board) -> Table:
    track, scale = board.track, scale_of(board)
    columns: dict[str, list[Value]] = {"n": [_repeats(standing) for standing in board.standings]}
    if len(track.points) > 1:
        columns["area" if track.sizes else "mean"] = [
            Value(scale.interval(s.score), s.best and board.is_testable, s.score.mean) if s.score else _EMPTY
            for s in board.standings
        ]
    at_points = [
        [_cell(board, standing, point, scale) for point in track.points] for standing in board.standings
    ]
    after: dict[str, list[Value]] = {}
    if len(track.points) > 1 and any(standing.needed for standing in board.standings):
        after[f"to {100 * board.target:g}%"] = [
            Value(str(s.needed), order=s.needed.size + (s.needed.relation == ">")) if s.needed else _EMPTY
            for s in board.standings
        ]
    after["time"] = [
        Value(duration(s.seconds), order=s.seconds) if s.cells else _EMPTY for s in board.standings
    ]
    rows = [
        [
            Value(str(standing.rank), order=standing.rank) if standing.rank else _EMPTY,
            Value(standing.row.label + (" (!)" if standing.flags else "")),
            *(column[index] for column in columns.values()),
            *at_points[index],
            *(column[index] for column in after.values()),
        ]
        for index, standing in enumerate(board.standings)
    ]
    labels = [track.point_label(point) or board.metric for point in track.points]
    header = ["#", "learner", *columns, *labels, *after]
    return Table(track.title, _caption(board, scale), header, rows, _notes(board, scale), keys=2)


def _counts(standing: Standing) -> set[int]:
    return {cell.estimate.n for cell in standing.cells.values()} or {0}


def _repeats(standing: Standing) -> Value:
    counts = _counts(standing)
    return Value(f"{min(counts)}–{max(counts)}" if len(counts) > 1 else str(min(counts)), order=min(counts))


def _cell(board: Board, standing: Standing, point: bytes, scale: Scale) -> Value:
    cell = standing.cells.get(point)
    if cell is None:
        return Value("failed") if standing.row.failed[point] else _EMPTY
    count = f" ({cell.estimate.n})" if len(_counts(standing)) > 1 else ""
    return Value(scale.interval(cell.estimate) + count, cell.best and board.is_testable, cell.estimate.mean)


def _caption(board: Board, scale: Scale) -> str:
    track = board.track
    keys = list(next(iter(track.points.values())))
    by = f" by {track.unit}" if track.sizes and len(keys) == 1 else f" by {'/'.join(keys)}" if keys else ""
    direction = "" if board.higher_is_better else ", lower is better"
    return (
        f"{board.metric}{scale.unit}{by}{direction}: mean ± 95% interval over n repeats. "
        f"{track.count('n_validation')} validation labels, {track.count('n_test')} test images."
    )


def trimming_notes(repeats_and_trims: Iterable[tuple[int, int]]) -> list[str]:
    cuts = {trimmed_count(repeats, trim) for repeats, trim in repeats_and_trims} - {0}
    return [
        f"With {2 * cut + 3} or more repeats, the {cut} best and {cut} worst are dropped."
        for cut in sorted(cuts)
    ]


def _notes(board: Board, scale: Scale) -> list[str]:
    notes = [
        f"(!) {s.row.label}: {'; '.join(s.flags)}{'' if s.rank else '; not ranked'}."
        for s in board.standings
        if s.flags
    ]
    if board.is_testable and sum(standing.rank is not None for standing in board.standings) > 1:
        notes.append("Marked: the best, and those that a paired test cannot tell from it.")
    cells = [cell for standing in board.standings for cell in standing.cells.values()]
    notes += trimming_notes((cell.estimate.n, board.track.summary["trim"]) for cell in cells)
    margins = [
        max((s.cells[point].test_margin or 0 for s in board.standings if point in s.cells), default=0)
        for point in board.track.points
    ]
    if any(margins):
        listed = ", ".join(f"±{scale.number(margin)}" if margin else "–" for margin in margins)
        bound = "at least" if board.metric.startswith("balanced") else "up to"
        scored = "validation" if board.metric.startswith("validation_") else "test"
        notes.append(
            f"The {scored} set's own sampling error, which repeats do not shrink, is {bound} {listed}."
        )
    return notes + board.notes
