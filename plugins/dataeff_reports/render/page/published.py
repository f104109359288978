"""The published figures that belong beside each board."""

from collections import defaultdict
from collections.abc import Sequence

from dataeff_core import Published
from dataeff_core.base import parse
from dataeff_core.store import point_text
from dataeff_reports.boards.ranking import Board
from dataeff_reports.records.filters import ExactSpec, matches
from dataeff_reports.render.table import EMPTY, ReportTable, Value


def published_tables(boards: Sequence[Board], published: Sequence[Published]) -> dict[Board, ReportTable]:
    """Return the table of published figures for each board."""
    figures: dict[Board, list[Published]] = defaultdict(list)
    for figure in (figure for figure in published if figure.mean is not None):
        for board in _boards_for(figure, boards):
            if figure not in figures[board]:  # two suites may have one paper
                figures[board].append(figure)
    return {board: _table(board, its_figures) for board, its_figures in figures.items()}


def _boards_for(figure: Published, boards: Sequence[Board]) -> list[Board]:
    """Return the boards of the figure's setting that have its learner, or else the first of that setting."""
    dataset, protocol, learner = (
        parse(text)[0] for text in (figure.dataset, figure.protocol, figure.learner)
    )
    of_setting = [
        board
        for board in boards
        if board.metric in (figure.metric, figure.metric.replace("error", "accuracy"))
        and matches(board.track.sample, "dataset", dataset)
        and matches(board.track.sample, "protocol", ExactSpec(protocol.name, protocol.params))
    ]

    def has_learner(board: Board) -> bool:
        return any(row.records[0]["learner"]["name"] == learner.name for row in board.track.rows)

    return list(filter(has_learner, of_setting)) or of_setting[:1]


def _table(board: Board, figures: Sequence[Published]) -> ReportTable:
    by_size = sorted(figures, key=lambda figure: [(len(str(v)), str(v)) for v in figure.point.values()])
    headings = {point_text(f.point): "/".join(map(str, f.point.values())) or board.metric for f in by_size}
    rows: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
    for figure in figures:
        rows[figure.method, figure.source][point_text(figure.point)] = _value(figure, board.metric)
    caption = f"{board.metric} (%)"
    spread_kinds = dict.fromkeys(figure.spread_kind for figure in figures if figure.spread)
    if spread_kinds:
        caption += f" ± {' or '.join(spread_kinds)}"
    if board.track.sizes:
        caption += f" by {board.track.unit}"
    if any(figure.metric != board.metric for figure in figures):
        caption += ", which is 100 less the published error"
    return ReportTable(
        title="Published figures, not measured here",
        caption=f"{caption}.",
        header=["method", *headings.values()],
        rows=[[Value(method), *(row.get(p, EMPTY) for p in headings)] for (method, _), row in rows.items()],
        notes=_notes(figures),
    )


def _value(figure: Published, metric: str) -> Value:
    mean = figure.mean or 0
    percent = 100 * (mean if figure.metric == metric else 1 - mean)
    spread = "" if figure.spread is None else f" ±{round(100 * figure.spread, 3)}"
    return Value(f"{round(percent, 3)}{spread}", order=percent)


def _notes(figures: Sequence[Published]) -> list[str]:
    """Return each source with its methods and notes. A note on only some figures names their points."""
    notes = []
    for source in dict.fromkeys(figure.source for figure in figures):
        of_source = [figure for figure in figures if figure.source == source]
        remarks = list(dict.fromkeys(figure.note for figure in of_source))
        if len(remarks) == 1:
            notes.append(f"{_methods(of_source)}: {source}. {remarks[0]}".strip())
            continue
        notes.append(f"{_methods(of_source)}: {source}.")
        for remark in filter(None, remarks):
            noted = [figure for figure in of_source if figure.note == remark]
            points = "; ".join(dict.fromkeys(point_text(figure.point) for figure in noted))
            where = f" at {points}" if points else ""
            notes.append(f"{_methods(noted)}{where}: {remark}")
    return notes


def _methods(figures: Sequence[Published]) -> str:
    return "; ".join(dict.fromkeys(figure.method for figure in figures))
