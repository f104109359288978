"""Records and boards as JSON, CSV and pandas frames."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Estimate
from dataeff_core.store import ALL_KINDS, point_text, spec_of
from dataeff_reports.benchmarks.scoreboard import Score, Scoreboard
from dataeff_reports.boards.cost import elapsed_seconds
from dataeff_reports.boards.notes import as_sentences
from dataeff_reports.boards.pools import uses_pool
from dataeff_reports.boards.ranking import Board, Standing
from dataeff_reports.render.marks import contributors_of, reruns_of
from dataeff_reports.render.rerun_commands import commands_of

if TYPE_CHECKING:
    import pandas as pd

Facts = dict[str, Any]


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)


def flat_row(before: Facts, point: Mapping[str, Any], after: Facts) -> Facts:
    """Return one row, with a column for each key of the point. A key that is taken becomes `point.KEY`."""
    columns = {f"point.{key}" if key in before or key in after else key: point[key] for key in point}
    return before | columns | after


def flat_record(record: Record) -> Facts:
    """Return a record as one row. Only the JSON form has its traces, provenance and shared work."""
    fields: Mapping[str, Any] = record
    row: Facts = {"id": record["id"], "status": record["status"], **_entries(record)}
    row |= {key: fields[key] for key in ("seed", "repeat", "draw", "n_train", "n_validation", "n_test")}
    row |= {
        "pretrained": record["pretrained"],
        "seconds": round(elapsed_seconds(record), 4),
        "cpu_seconds": record.get("cpu_seconds"),
        "failure": record["error"] and record["error"]["message"],
    }
    for group in ("point", "metrics"):
        row |= {f"{group}.{key}" if key in row else key: value for key, value in fields[group].items()}
    if "contributor" in record:
        row["contributor"] = record["contributor"]
    if "rerun" in record:
        row["rerun"] = record["rerun"]["status"]
    return row


def trial_frame(records: Iterable[Record]) -> "pd.DataFrame":
    """Return a frame with a row for each trial."""
    import pandas as pd

    frame = pd.DataFrame(list(map(flat_record, records)))
    return frame if frame.empty else frame.astype({"cpu_seconds": "float64"})


def _entries(record: Record) -> Facts:
    return {kind: str(spec_of(record, kind)) for kind in ALL_KINDS}


def board_dict(board: Board) -> Facts:
    """Return a board in its JSON form."""
    track = board.track
    if isinstance(board, Scoreboard):
        board.judge_all_parts()
    along_condition = {"axis": track.condition, "at": track.sample["point"]} if track.condition else {}
    return {
        "title": track.title,
        "pretrained": None if isinstance(board, Scoreboard) else track.sample["pretrained"],
        **_setting_facts(board),
        **along_condition,
        "metric": board.metric,
        "higher_is_better": board.higher_is_better,
        "target": board.target,
        "ranked_points": [track.points[point] for point in board.ranked_points],
        "rows": [_standing_dict(board, standing) for standing in board.standings],
        "notes": list(map(str, board.notes)),
    }


def _standing_dict(board: Board, standing: Standing) -> Facts:
    needed = standing.needed
    return {
        "learner": standing.row.label,
        **_row_facts(standing),
        "area": standing.score and standing.score.as_dict(),
        "area_on_new_data": standing.on_new_data and standing.on_new_data.as_dict(),
        "best": standing.best,
        "verdict": standing.verdict,
        "place": standing.place,
        "lead_over_the_next": standing.lead and standing.lead.as_dict(),
        "random_needs": standing.against_random and attrs.asdict(standing.against_random),
        "description_length": standing.description_length and attrs.asdict(standing.description_length),
        "labels_needed": needed and attrs.asdict(needed) | {"text": str(needed)},
        "flags": standing.flags,
        "disclosures": as_sentences(standing.disclosures),
        "points": [
            {"point": board.track.points[point], **_cell_facts(board, standing, point)}
            for point in standing.cells
        ],
        "commands": commands_of(standing.row),
        "contributors": contributors_of(standing.row),
        "reruns": reruns_of(standing.row),
    }


def cell_rows(boards: Iterable[Board]) -> Iterator[Facts]:
    """Yield a row for each board, method and point: the CSV form, and the frame. No method is left out."""
    for board in boards:
        track = board.track
        if isinstance(board, Scoreboard):
            board.judge_all_parts()
        at = track.sample["point"] if track.condition else {}
        for standing in board.standings:
            row = standing.row
            method = {
                "track": track.title,
                "method": row.label,
                **_entries(row.records[0]),
                **_setting_facts(board),
            }
            if isinstance(board, Scoreboard):  # a head's learner varies by task
                method["learner"] = row.label
            method |= {
                "pretrained": any(record["pretrained"] for record in row.records),
                "metric": board.metric,
            }
            of_row = {
                **_row_facts(standing),
                "area": standing.score and standing.score.mean,
                "labels_needed": standing.needed and str(standing.needed),
                "flags": "; ".join(standing.flags),
                "disclosures": " ".join(as_sentences(standing.disclosures)),
            }
            for key in standing.cells:
                point = at | track.points[key]
                of_cell = {"point": point_text(point), **_cell_facts(board, standing, key)}
                yield flat_row(method, point, of_cell | of_row)
            if not standing.cells:
                yield method | of_row


def board_frame(boards: Iterable[Board]) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(list(cell_rows(boards)))
    types = dict.fromkeys(("low", "high", "low_on_new_data", "high_on_new_data", "area"), "float64")
    types["rank"] = "Int64"
    return frame.astype({column: dtype for column, dtype in types.items() if column in frame})


def _setting_facts(board: Board) -> Facts:
    if not isinstance(board, Scoreboard):
        return {kind: str(spec_of(board.track.sample, kind)) for kind in ("dataset", "protocol")}
    benchmark = board.benchmark
    return {
        "dataset": benchmark.name,  # it stands for its many datasets
        "protocol": benchmark.protocol,
        "benchmark": benchmark.name,
        "version": benchmark.version,
        "baseline": board.baseline,
    }


def _row_facts(standing: Standing) -> Facts:
    """Return what every form says of a row, as plain values."""
    needs = standing.baseline_needs
    facts = {
        "rank": standing.rank,
        "league": standing.row.league,
        "uses_pool": uses_pool(standing.row),
        "best_of": standing.settings_tried if isinstance(standing, Score) else standing.best_of,
        "seconds": standing.cost.own,
        "encoding_seconds": standing.cost.encoding,
        "timed_on_gpu": standing.cost.on_gpu,
        "no_labels_worth": needs and needs.size,
        "no_labels_worth_relation": needs and needs.relation,
    }
    if not isinstance(standing, Score):
        return facts
    saved = standing.against_random
    worst_task, worst_gap = standing.worst or (None, None)
    return facts | {
        "wins": standing.wins if standing.gains else None,
        "labels_saved": saved and saved.size,
        "labels_saved_relation": saved and saved.relation,
        "worst_task": worst_task,
        "worst_gap": worst_gap,
    }


def _cell_facts(board: Board, standing: Standing, point: bytes) -> Facts:
    cell = standing.cells[point]
    low, high = interval_ends(cell.on_new_data)
    facts = {
        **cell.estimate.as_dict(),
        "low_on_new_data": low,
        "high_on_new_data": high,
        "test_margin": cell.test_margin,
        "verdict": cell.verdict,
        "best": cell.best,
    }
    if not isinstance(standing, Score):
        return facts
    part = board.track.point_label(point)
    return facts | {
        "place": standing.place if cell is standing.area else standing.kind_places.get(part),
        "change_from_clean": standing.changes.get(part),
    }


def interval_ends(estimate: Estimate | None) -> tuple[float | None, float | None]:
    return (estimate.interval if estimate else None) or (None, None)
