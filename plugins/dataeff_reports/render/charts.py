"""What to draw for a board, shared by the plots and the web page."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import attrs
import numpy as np

from dataeff_core.analysis import NO_POOL, Cell
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.board_table import doubt_sign, scale_of
from dataeff_reports.render.scale import Scale


@attrs.frozen
class Series:
    """One line of a chart. `low` and `high` end its intervals, and `readings` say each point in words."""

    label: str
    x: list[float]
    y: list[float]
    margin: list[float]
    league: str = ""
    low: list[float] = attrs.field()
    high: list[float] = attrs.field()
    readings: Sequence[str] = ()
    is_borrowed: bool = False
    is_minor: bool = False
    """The web page hides it until it is asked for."""

    @low.default
    def _low(self) -> list[float]:
        return [y - margin for y, margin in zip(self.y, self.margin, strict=True)]

    @high.default
    def _high(self) -> list[float]:
        return [y + margin for y, margin in zip(self.y, self.margin, strict=True)]

    @property
    def method(self) -> str:
        """Its label without the league or the pool. Series of one method share a look."""
        return self.label.removesuffix(f" ({self.league})").removesuffix(NO_POOL)


@attrs.frozen
class Chart:
    """One panel. `ticks` names the places on the x axis; if they are categories, no line joins them."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    ticks: dict[float, str]
    log_x: bool = False
    joined: bool = True
    is_trace: bool = False
    is_percent: bool = False

    def shift(self, index: int) -> float:
        """Return a series' offset, by which those of one category stand side by side."""
        return 0 if self.joined else 0.6 * ((index + 0.5) / len(self.series) - 0.5)


def board_chart(board: Board) -> Chart:
    """Return the board's curves; or a dot for each point, where the points form no curve."""
    track, scale = board.track, scale_of(board)
    values = {key: point[track.condition] for key, point in track.points.items() if track.condition}
    places = values or track.sizes or {point: float(index) for index, point in enumerate(track.points)}
    series = []
    for standing in board.standings:
        row, points = standing.row, sorted(standing.cells, key=places.__getitem__)
        estimates = [standing.cells[point].estimate for point in points]
        ends = [estimate.interval or (estimate.mean, estimate.mean) for estimate in estimates]
        if points:
            series.append(
                Series(
                    row.title,
                    [places[point] for point in points],
                    [scale.factor * estimate.mean for estimate in estimates],
                    [scale.factor * (estimate.margin or 0) for estimate in estimates],
                    row.league,
                    [scale.factor * low for low, _ in ends],
                    [scale.factor * high for _, high in ends],
                    [_reading(board, point, standing.cells[point], scale) for point in points],
                    row.is_borrowed,
                )
            )
    is_curve = bool(track.sizes)
    x_label = track.unit if is_curve else " / ".join(track.point_keys)
    ticks = {place: f"{place:g}" if is_curve else track.point_label(point) for point, place in places.items()}
    y_label = board.metric.replace("_", " ") + scale.unit
    return Chart(
        track.title,
        x_label,
        y_label,
        series,
        ticks,
        is_curve,
        is_curve or bool(values),
        is_percent=scale.factor == 100,
    )


def _reading(board: Board, point: bytes, cell: Cell, scale: Scale) -> str:
    track, doubt = board.track, doubt_sign(cell) if board.is_testable else ""
    place = f"{track.point_label(point)} {track.unit}" if track.sizes else track.point_name(point)
    on_new_data = f"; on new data {scale.span(cell.on_new_data)}" if cell.on_new_data else ""
    return f"at {place}: {scale.interval(cell.estimate)}{doubt}, n = {cell.estimate.n}{on_new_data}"


def trace_charts(board: Board) -> Iterator[Chart]:
    """Yield a chart for each row with traces, of their mean over the repeats of its last point."""
    for standing in board.standings if board.is_headline else ():
        points = [point for point in board.track.points if point in standing.row.finished]
        records = list(standing.row.finished[points[-1]].values()) if points else []
        series = []
        for name in records[0]["traces"] if records else ():
            traces = [trace for record in records if (trace := record["traces"].get(name))]
            if means := [fmean(values) for values in zip(*traces, strict=False)]:
                progress = np.linspace(0, 100, len(means) + 1)[1:].tolist()
                series.append(Series(name, progress, means, [0.0] * len(means)))
        if series:
            ticks = {float(share): f"{share}%" for share in range(0, 101, 25)}
            title = f"{board.track.title} · {standing.row.label}"
            yield Chart(title, "share of the training", "traced value", series, ticks, is_trace=True)


def charts_of(board: Board) -> list[Chart]:
    traces = list(trace_charts(board))
    chart = board_chart(board)
    return [chart, *traces] if chart.series and (len(board.track.points) > 1 or not traces) else traces
