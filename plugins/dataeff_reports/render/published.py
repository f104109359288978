"""The published figures that belong beside each board."""

from collections import defaultdict
from collections.abc import Sequence

from dataeff_core import Published
from dataeff_core.analysis import ExactSpec, matches
from dataeff_core.base import parse
from dataeff_core.store import point_text
from dataeff_reports.boards.ranking import Board
from dataeff_reports.render.table import Table, Value


def published_tables(boards: Sequence[Board], published: Sequence[Published]) -> dict[Board, Table]:
    """Return the table of published figures for each board. A figure prefers a board that has its learner."""
    found: dict[Board, list[Published]] = defaultdict(list)
    for figure in (figure for figure in published if figure.mean is not None):
        dataset, protocol, learner = (
            parse(t, ())[0] for t in (figure.dataset, figure.protocol, figure.learner)
        )
        alike = [
            board
            for board in boards
            if board.metric in (figure.metric, figure.metric.replace("error", "accuracy"))
            and matches(board.track.sample, "dataset", dataset)
            and matches(board.track.sample, "protocol", ExactSpec(protocol.name, protocol.params))
        ]
        own = [b for b in alike if any(r.records[0]["learner"]["name"] == learner.name for r in b.track.rows)]
        for board in own or alike[:1]:
            if figure not in found[board]:  # two suites may have one paper
                found[board].append(figure)
    return {board: _table(board, figures) for board, figures in found.items()}


def _table(board: Board, figures: Sequence[Published]) -> Table:
    metric, by = board.metric, f" by {board.track.unit}" if board.track.sizes else ""
    in_order = sorted(figures, key=lambda p: [(len(str(v)), str(v)) for v in p.point.values()])
    points = {point_text(p.point): "/".join(map(str, p.point.values())) or metric for p in in_order}
    rows: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
    for p in figures:
        percent = 100 * (p.mean or 0) if p.metric == metric else 100 * (1 - (p.mean or 0))
        spread = "" if p.spread is None else f" ±{round(100 * p.spread, 3)}"
        rows[p.method, p.source][point_text(p.point)] = Value(f"{round(percent, 3)}{spread}", order=percent)
    cells = [[Value(name), *(row.get(at, Value("–")) for at in points)] for (name, _), row in rows.items()]
    kinds = " or ".join(dict.fromkeys(p.spread_kind for p in figures if p.spread))
    turned = ", which is 100 less the published error" if any(p.metric != metric for p in figures) else ""
    caption = f"{metric} (%){f' ± {kinds}' if kinds else ''}{by}{turned}."
    header = ["method", *points.values()]
    return Table("Published figures, not measured here", caption, header, cells, _notes(figures))


def _notes(figures: Sequence[Published]) -> list[str]:
    """Return each source with its methods and notes. A note on only some figures names their points."""
    notes = []
    for source in dict.fromkeys(p.source for p in figures):
        theirs = [p for p in figures if p.source == source]
        is_uniform = len({p.note for p in theirs}) == 1
        notes.append(f"{_methods(theirs)}: {source}. {theirs[0].note if is_uniform else ''}".strip())
        for note in () if is_uniform else dict.fromkeys(p.note for p in theirs if p.note):
            noted = [p for p in theirs if p.note == note]
            places = "; ".join(dict.fromkeys(point_text(p.point) for p in noted))
            notes.append(f"{_methods(noted)}{f' at {places}' if places else ''}: {note}")
    return notes


def _methods(figures: Sequence[Published]) -> str:
    return "; ".join(dict.fromkeys(p.method for p in figures))
