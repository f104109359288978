"""What the web page says of one track."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from dataeff_core.analysis.ranking import Board
from dataeff_core.analysis.tracks import Row, Track
from dataeff_core.render.anchors import track_anchor
from dataeff_core.render.board_table import board_table, point_heading
from dataeff_core.render.charts import Chart
from dataeff_core.render.drawing import drawing_of
from dataeff_core.render.export import commands_of
from dataeff_core.render.table import Table
from dataeff_core.store.naming import command_to_enter, method_of, spec_of
from dataeff_core.store.reading import setting_of
from dataeff_core.store.record import Record

_VERSIONS = ("dataeff", "python", "numpy", "torch", "device", "date", "learner")


def section_of(
    boards: Sequence[Board],
    charts: Mapping[Board, Sequence[Chart]],
    styles: Mapping[str, int],
    published: Mapping[Board, Table],
    left_out: Sequence[Record],
) -> dict[str, Any]:
    """The boards are those of one track, one for each metric."""
    track = boards[0].track
    dataset = str(spec_of(track.sample, "dataset"))
    sizes = {point: f"{size:g} {track.unit}" for point, size in track.sizes.items()}
    return {
        "anchor": track_anchor(track),
        "title": track.title,
        "dataset": dataset,
        "track": track.title.removeprefix(f"{dataset} · "),
        "sizes": [(track.unit, track.sizes[point], text) for point, text in sizes.items()],
        "boards": [
            {
                "table": board_table(board),
                "sizes": {point_heading(board, point): text for point, text in sizes.items()},
                "best_first": "descending" if board.higher_is_better else "ascending",
                "leagues": [standing.row.league for standing in board.standings],
                "charts": [drawing_of(chart, styles) for chart in charts[board]],
                "published": published.get(board),
            }
            for board in boards
        ],
        "left_out": _left_out(track, left_out),
        "command": _command_to_enter(boards[0]),
        "origins": [_origin(standing.row) for standing in boards[0].standings],
    }


def _left_out(track: Track, records: Sequence[Record]) -> list[str]:
    sample, shown = track.sample, {method_of(row.records[0]) for row in track.rows if not row.is_borrowed}
    setting, points = setting_of(sample), defaultdict(set)
    for record in records:
        if record["identity"]["fingerprint"] == sample["identity"]["fingerprint"] and (
            setting_of(record) == setting
        ):
            points[method_of(record)].add("/".join(map(str, record["point"].values())))
    return [
        f"{method} at {', '.join(sorted(at, key=lambda text: (len(text), text)))}"
        if method in shown
        else method
        for method, at in sorted(points.items())
    ]


def _command_to_enter(board: Board) -> str:
    """With as many repeats as the rows have at every ranked point."""
    rows = [standing.row for standing in board.standings if not standing.row.is_borrowed]
    row = max(rows, key=lambda row: min(len(row.finished.get(point, ())) for point in board.ranked_points))
    repeats = min(len(row.finished.get(point, ())) for point in board.ranked_points)
    points = [board.track.points[point] for point in board.ranked_points]
    return command_to_enter(min(row.records, key=lambda r: r["seed"]), points, "my-learner", max(3, repeats))


def _origin(row: Row) -> dict[str, Any]:
    provenances: list[Mapping[str, Any]] = [record["provenance"] for record in row.records]
    facts = {key: sorted({str(p[key]) for p in provenances if key in p}) for key in _VERSIONS}
    facts["plugins"] = sorted(
        {f"{k} {v or '(not installed)'}" for p in provenances for k, v in p["packages"].items()}
    )
    facts["learner's source"] = sorted({str(p["sources"].get("learner")) for p in provenances})
    facts["data"] = [row.records[0]["identity"]["fingerprint"]]
    facts["last rerun"] = sorted(r["rerun"]["date"] for r in row.records if "rerun" in r)[-1:]
    return {"label": row.title, "commands": commands_of(row), "facts": {k: v for k, v in facts.items() if v}}
