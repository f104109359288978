"""What to draw for a board, shared by the plots and the web page."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import attrs
import numpy as np

from dataeff_core.analysis.ranking import Board
from dataeff_core.render.board_table import scale_of

# Okabe and Ito's palette, which colour-blind readers can tell apart. Grey stands in for its black, to show
# on dark pages, and its yellow is darkened, to show on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8A8A8A", "#B8A900")


@attrs.frozen
class Series:
    label: str
    x: list[float]
    y: list[float]
    margin: list[float]
    league: str = ""


@attrs.frozen
class Chart:
    """`ticks` names the places on the x axis. Where they are categories, points are not joined."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    ticks: dict[float, str]
    log_x: bool = False
    joined: bool = True
    is_trace: bool = False
    is_percent: bool = False


def board_chart(board: Board) -> Chart:
    """A learning curve; for other points, such as a grid of one-shot settings, a dot for each."""
    track, scale = board.track, scale_of(board)
    places = track.sizes or {point: float(index) for index, point in enumerate(track.points)}
    series = []
    for standing in board.standings:
        cells = sorted((places[point], cell.estimate) for point, cell in standing.cells.items())
        if cells:
            series.append(
                Series(
                    standing.row.title,
                    [place for place, _ in cells],
                    [scale.factor * estimate.mean for _, estimate in cells],
                    [scale.factor * (estimate.margin or 0) for _, estimate in cells],
                    standing.row.league,
                )
            )
    is_curve = bool(track.sizes)
    x_label = track.unit if is_curve else " / ".join(next(iter(track.points.values())))
    ticks = {place: f"{place:g}" if is_curve else track.point_label(point) for point, place in places.items()}
    y_label = board.metric.replace("_", " ") + scale.unit
    return Chart(
        track.title, x_label, y_label, series, ticks, is_curve, is_curve, is_percent=scale.factor == 100
    )


def trace_charts(board: Board) -> Iterator[Chart]:
    """For each row with traces, their mean over the repeats of its last point."""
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


def style_numbers(charts: Sequence[Chart]) -> dict[str, int]:
    """A number for each label, so that a learner looks the same in every chart."""
    numbers: dict[str, int] = {}
    for is_trace in (False, True):
        labels = {s.label: None for chart in charts if chart.is_trace == is_trace for s in chart.series}
        numbers |= {label: number for number, label in enumerate(labels)}
    return numbers
