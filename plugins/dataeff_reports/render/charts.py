"""What to draw for a board, shared by the plots and the web page."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import attrs
import numpy as np

from dataeff_core.analysis import Estimate, Row
from dataeff_reports.benchmarks.factors import EncoderBoard
from dataeff_reports.benchmarks.scoreboard import Score, Scoreboard, by_section
from dataeff_reports.boards.pools import NO_POOL
from dataeff_reports.boards.ranking import Board, Standing
from dataeff_reports.render import board_table, marks, score_table
from dataeff_reports.render.scale import Scale

_LINES_SHOWN = 4


@attrs.frozen(kw_only=True)
class Dot:
    """One point of a chart, with the ends of its interval. `reading` says it in words."""

    x: float
    y: float
    low: float
    high: float
    reading: str = ""

    @classmethod
    def of(cls, x: float, estimate: Estimate, scale: Scale, reading: str) -> "Dot":
        low, high = estimate.interval or (estimate.mean, estimate.mean)
        factor = scale.factor
        return cls(x=x, y=factor * estimate.mean, low=factor * low, high=factor * high, reading=reading)


@attrs.frozen(kw_only=True)
class Series:
    """One method's dots in a chart."""

    label: str
    line: Sequence[Dot] = ()
    """The dots that a line joins."""
    apart: Sequence[Dot] = ()
    """Those that stand alone: categories, and the size 0."""
    league: str = ""
    is_borrowed: bool = False
    is_minor: bool = False
    """The web page hides it until it is asked for."""

    @property
    def dots(self) -> list[Dot]:
        return [*self.apart, *self.line]

    @property
    def method(self) -> str:
        """Its label without the league or the pool. Series of one method share a look."""
        return self.label.removesuffix(f" ({self.league})").removesuffix(NO_POOL)


@attrs.frozen(kw_only=True)
class Chart:
    """One panel. `ticks` names the places on the x axis."""

    title: str
    x_label: str
    y_label: str
    series: list[Series]
    ticks: dict[float, str]
    log_x: bool = False
    has_categories: bool = False
    is_trace: bool = False
    is_percent: bool = False
    subject: str = ""
    """Tells it from the other charts of its board."""
    notes: Sequence[str] = ()
    """What a reader must know about its methods."""

    def shift(self, index: int) -> float:
        """Return a series' offset, by which those of one category stand side by side."""
        return 0.6 * ((index + 0.5) / len(self.series) - 0.5) if self.has_categories else 0


def _place_of_zero(sizes: Sequence[float]) -> float:
    """Return where the size 0 stands on a logarithmic axis: one step before the smallest size."""
    return float(min(sizes) / max(2, (max(sizes) / min(sizes)) ** 0.2))


def charts_of(board: Board) -> list[Chart]:
    traces = list(_trace_charts(board)) if board.is_headline else []
    chart = board_chart(board)
    if chart.series and (len(board.track.points) > 1 or not traces):
        return [chart, *traces]
    return traces


def board_chart(board: Board) -> Chart:
    """Return the board's curves; or a dot for each point, where the points form no curve."""
    track = board.track
    scale = board_table.scale_of(board)
    on_line: Mapping[bytes, float] = track.sizes
    if track.condition:
        on_line = {key: point[track.condition] for key, point in track.points.items()}
    apart: dict[bytes, float] = {} if on_line else {point: index for index, point in enumerate(track.points)}
    if track.zero_point:
        apart[track.zero_point] = _place_of_zero(list(track.sizes.values()))

    def dots(standing: Standing, places: Mapping[bytes, float]) -> list[Dot]:
        points = sorted(places.keys() & standing.cells.keys(), key=places.__getitem__)
        return [
            Dot.of(places[p], standing.cells[p].estimate, scale, _reading(board, standing, p, scale))
            for p in points
        ]

    series = [
        Series(
            label=standing.row.title,
            line=dots(standing, on_line),
            apart=dots(standing, apart),
            league=standing.row.league,
            is_borrowed=standing.row.is_borrowed,
        )
        for standing in board.standings
        if standing.cells
    ]
    ticks = {place: track.point_label(point) for point, place in {**apart, **on_line}.items()}
    if track.sizes:
        ticks = dict.fromkeys(apart.values(), "0") | {size: f"{size:g}" for size in track.sizes.values()}
    return Chart(
        title=track.title,
        x_label=track.unit if track.sizes else " / ".join(track.point_keys),
        y_label=scale.heading(board.metric),
        series=series,
        ticks=ticks,
        log_x=bool(track.sizes),
        has_categories=not on_line,
        is_percent=scale.is_percent,
        notes=marks.disclosures_of(board.standings),
    )


def _reading(board: Board, standing: Standing, point: bytes, scale: Scale) -> str:
    track, cell = board.track, standing.cells[point]
    place = f"{track.point_label(point)} {track.unit}" if track.sizes else track.point_name(point)
    on_new_data = f"; on new data {scale.span(cell.on_new_data)}" if cell.on_new_data else ""
    return f"at {place}: {scale.interval(cell.estimate)}, n = {cell.estimate.n}{on_new_data}"


def _trace_charts(board: Board) -> Iterator[Chart]:
    """Yield a chart for each row with traces, of their mean over the repeats of its last point."""
    for standing in board.standings:
        points = [point for point in board.track.points if point in standing.row.finished]
        series = list(_traces(standing.row, points[-1])) if points else []
        if series:
            yield Chart(
                title=f"{board.track.title} · {standing.row.label}",
                x_label="share of the training",
                y_label="traced value",
                series=series,
                ticks={share: f"{share}%" for share in range(0, 101, 25)},
                is_trace=True,
            )


def _traces(row: Row, point: bytes) -> Iterator[Series]:
    trials = list(row.finished[point].values())
    for name in trials[0]["traces"]:
        traces = filter(None, (trial["traces"].get(name) for trial in trials))
        means = [fmean(values) for values in zip(*traces, strict=False)]
        progress = np.linspace(0, 100, len(means) + 1)[1:].tolist()
        if means:
            yield Series(
                label=name, line=[Dot(x=x, y=y, low=y, high=y) for x, y in zip(progress, means, strict=True)]
            )


def score_charts(board: Scoreboard) -> list[Chart]:
    """Return the curves averaged over the tasks; or, where there are conditions, the score under each.

    The rows on all tasks share a chart. Each kind of data that has rows of its own gets another.
    """
    ranked = [score for score in board.scores if score.merit is not None]
    if isinstance(board, EncoderBoard):
        charts = [_curve_chart(board, board.track.title, {score: score.curve for score in ranked})]
    elif board.contest.conditions:
        charts = [_condition_chart(board, [score for score in ranked if score.area])]
    else:
        charts = [_main_chart(board, [score for score in ranked if score.area])]
        charts += [_kind_chart(board, ranked, kind) for kind in board.contest.kinds]
    return [chart for chart in charts if chart.series]


def _main_chart(board: Scoreboard, scores: Sequence[Score]) -> Chart:
    """Draw the rows that have all tasks. The leader of each section comes first, so that it is shown."""
    leaders = [section[0] for section in by_section(scores)]
    curves = {score: score.curve for score in [*leaders, *scores]}
    return _curve_chart(board, board.track.title, curves, lines_shown=max(_LINES_SHOWN, len(leaders)))


def _kind_chart(board: Scoreboard, ranked: Sequence[Score], kind: str) -> Chart:
    """Draw the rows that lack other kinds, or their leaders, beside the baseline and the best head."""
    on_all = [score for score in ranked if score.area]
    shown = [score for score in ranked if not score.area and kind in score.kinds]
    if len(shown) > _LINES_SHOWN:
        shown = [section[0] for section in by_section(shown)]
    if shown:
        shown += [score for score in on_all if score is on_all[0] or score.entrant is board.contest.baseline]
    curves = {score: board.contest.curve(score.entrant, board.contest.tasks_of(kind)) for score in shown}
    chart = _curve_chart(board, f"{board.track.title} · {kind}", curves, lines_shown=len(shown))
    return attrs.evolve(chart, subject=kind)


def _curve_chart(
    board: Scoreboard,
    title: str,
    curves: Mapping[Score, Mapping[float, Estimate]],
    lines_shown: int = _LINES_SHOWN,
) -> Chart:
    scale = score_table.score_scale(board)
    unit = score_table.unit_of(board)
    places = {
        size: size or _place_of_zero(board.benchmark.sizes) for curve in curves.values() for size in curve
    }
    series = []
    for number, (score, curve) in enumerate(curves.items()):
        dots = {
            size: Dot.of(places[size], mean, scale, f"at {size:g} {unit}: {scale.interval(mean)}")
            for size, mean in curve.items()
        }
        apart = [dots.pop(0)] if 0 in dots else []
        series.append(
            _score_series(board, score, number >= lines_shown, line=list(dots.values()), apart=apart)
        )
    return Chart(
        title=title,
        x_label=unit,
        y_label=f"mean {score_table.metric_text(board)}",
        series=sorted(series, key=lambda each: each.is_minor),
        ticks={places[size]: f"{size:g}" for size in sorted(places)},
        log_x=True,
        is_percent=scale.is_percent,
        notes=_score_notes(board, list(curves)),
    )


def _condition_chart(board: Scoreboard, scores: Sequence[Score]) -> Chart:
    scale = score_table.score_scale(board)
    parts = board.contest.settings
    series = []
    for number, score in enumerate(scores):
        cells = enumerate(map(score.cell, parts))
        dots = [
            Dot.of(x, cell.estimate, scale, f"at {parts[x]}: {scale.interval(cell.estimate)}")
            for x, cell in cells
            if cell
        ]
        series.append(_score_series(board, score, number >= _LINES_SHOWN, line=[], apart=dots))
    return Chart(
        title=board.track.title,
        x_label="condition",
        y_label=f"mean {score_table.metric_text(board)}",
        series=sorted(series, key=lambda each: each.is_minor),
        ticks=dict(enumerate(parts)),
        has_categories=True,
        is_percent=scale.is_percent,
        notes=_score_notes(board, scores),
    )


def _score_series(
    board: Scoreboard, score: Score, is_late: bool, *, line: list[Dot], apart: list[Dot]
) -> Series:
    return Series(
        label=score.row.title,
        line=line,
        apart=apart,
        league=score.row.league,
        is_minor=is_late and score.entrant is not board.contest.baseline,
    )


def _score_notes(board: Scoreboard, scores: Sequence[Score]) -> list[str]:
    grids = score_table.grid_notes(attrs.evolve(board, standings=list(scores)))
    return [*(note.text for note in grids), *marks.disclosures_of(scores)]
