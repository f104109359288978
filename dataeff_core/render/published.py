"""The published figures that belong beside each board."""

from collections import defaultdict
from collections.abc import Sequence

from dataeff_core.analysis.filters import ExactSpec, matches
from dataeff_core.analysis.ranking import Board
from dataeff_core.base.spec import parse
from dataeff_core.contract.suite import Published
from dataeff_core.render.table import Table, Value
from dataeff_core.store.naming import point_text


def published_tables(boards: Sequence[Board], published: Sequence[Published]) -> dict[Board, Table]:
    """Where pre-training splits a track, a figure goes to the board that has its learner."""
    found: dict[Board, list[Published]] = defaultdict(list)
    for figure in published:
        dataset, protocol, learner = (
            parse(t, [t])[0] for t in (figure.dataset, figure.protocol, figure.learner)
        )
        alike = [
            board
            for board in boards
            if board.metric == figure.metric
            and matches(board.track.sample, "dataset", dataset)
            and matches(board.track.sample, "protocol", ExactSpec(protocol.name, protocol.params))
        ]
        own = [b for b in alike if any(r.records[0]["learner"]["name"] == learner.name for r in b.track.rows)]
        for board in own or alike[:1]:
            if figure.mean is not None and figure not in found[board]:
                found[board].append(figure)
    return {board: _table(board.metric, figures) for board, figures in found.items() if figures}


def _table(metric: str, figures: Sequence[Published]) -> Table:
    in_order = sorted(figures, key=lambda p: [(len(str(v)), str(v)) for v in p.point.values()])
    points = {point_text(p.point): "/".join(map(str, p.point.values())) or metric for p in in_order}
    rows: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    remarks: dict[str, list[Published]] = defaultdict(list)
    for p in figures:
        spread = "" if p.spread is None else f" ±{100 * p.spread:.4g}"
        rows[p.method, p.source][point_text(p.point)] = Value(
            f"{100 * (p.mean or 0):.5g}{spread}", order=p.mean
        )
        sources[p.source][p.method] = None
        remarks[p.note].append(p)
    cells = [[Value(name), *(row.get(at, Value("–")) for at in points)] for (name, _), row in rows.items()]
    notes = [f"{', '.join(methods)}: {source}." for source, methods in sources.items()]
    for note, noted in remarks.items():
        methods, places = ({key(p): None for p in noted} for key in (_method, _place))
        is_all = len(noted) == sum(p.method in methods for p in figures)
        notes += (
            [f"{', '.join(methods)}{'' if is_all else ' at ' + '; '.join(places)}: {note}"] if note else []
        )
    kinds = " or ".join(dict.fromkeys(p.spread_kind for p in figures if p.spread))
    caption = f"{metric} (%){f' ± {kinds}' if kinds else ''}, as the authors give it."
    return Table("Published figures, not measured here", caption, ["method", *points.values()], cells, notes)


def _method(figure: Published) -> str:
    return figure.method


def _place(figure: Published) -> str:
    return point_text(figure.point)
