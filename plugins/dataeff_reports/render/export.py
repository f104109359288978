"""Records and boards as JSON, CSV and pandas frames."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from dataeff_core import Record
from dataeff_core.analysis import Row, key_of
from dataeff_core.store import ALL_KINDS, command_for, kinds_in, point_text, spec_of
from dataeff_reports.boards.benchmark import SCORE, Score, Scoreboard
from dataeff_reports.boards.ranking import Board, Standing
from dataeff_reports.render.board_table import contributors_of, reruns_of

if TYPE_CHECKING:
    import pandas as pd


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)


def flat_record(record: Record) -> dict[str, Any]:
    """Return a record as one CSV row. Traces and provenance are in the JSON form only."""
    fields: Mapping[str, Any] = record
    counts = ("seed", "repeat", "draw", "n_train", "n_validation", "n_test", "pretrained", "seconds")
    own: dict[str, Any] = {"id": record["id"], "status": record["status"]}
    own |= {kind: str(spec_of(record, kind)) for kind in kinds_in(record)}
    own |= {key: fields[key] for key in counts} | {"failure": record["error"] and record["error"]["message"]}
    for group in ("point", "metrics"):
        own |= {f"{group}.{key}" if key in own else key: value for key, value in fields[group].items()}
    own |= {"contributor": record["contributor"]} if "contributor" in record else {}
    return own | ({"rerun": record["rerun"]["status"]} if "rerun" in record else {})


def commands_of(row: Row) -> list[str]:
    """Return the commands that run a row's trials: one for each setting, seed and number of repeats."""
    at_points: dict[tuple[bytes, bytes], list[Record]] = defaultdict(list)
    for record in row.records:
        setting = key_of(record["identity"] | {"point": {}, "repeat": 0})
        at_points[setting, key_of(record["point"])].append(record)
    groups: dict[tuple[bytes, int], list[Record]] = defaultdict(list)
    for (setting, _), records in at_points.items():
        groups[setting, max(record["repeat"] for record in records)] += records
    return sorted(set(map(command_for, groups.values())))


def board_dict(board: Board) -> dict[str, Any]:
    track = board.track
    return {
        "title": track.title,
        **{kind: str(spec_of(track.sample, kind)) for kind in ("dataset", "protocol")},
        "pretrained": track.sample["pretrained"],
        **(_benchmark_facts(board) if isinstance(board, Scoreboard) else {}),
        **({"axis": track.condition, "at": track.sample["point"]} if track.condition else {}),
        "metric": board.metric,
        "higher_is_better": board.higher_is_better,
        "target": board.target,
        "ranked_points": [track.points[point] for point in board.ranked_points],
        "rows": [_standing_dict(board, standing) for standing in board.standings],
        "notes": board.notes,
    }


def _benchmark_facts(board: Scoreboard) -> dict[str, Any]:
    """A score table spans many datasets, so the benchmark's name stands for them."""
    benchmark = board.benchmark
    facts = {"dataset": benchmark.name, "protocol": benchmark.protocol, "pretrained": None}
    return facts | {"benchmark": benchmark.name, "version": benchmark.version, "baseline": benchmark.baseline}


def _score_facts(standing: Standing) -> dict[str, Any]:
    """Return what only a row of a score table has, as flat values."""
    if not isinstance(standing, Score):
        return {}
    saved, (task, gap) = standing.against_random, standing.worst or (None, None)
    return {
        "labels_saved": saved.size if saved else None,
        "labels_saved_relation": saved.relation if saved else None,
        "worst_task": task,
        "worst_gap": gap,
    }


def _cell_facts(board: Board, standing: Standing, point: bytes) -> dict[str, Any]:
    cell = standing.cells[point]
    low, high = (cell.on_new_data.interval if cell.on_new_data else None) or (None, None)
    facts = {"verdict": cell.verdict, "low_on_new_data": low, "high_on_new_data": high}
    if not isinstance(standing, Score):
        return facts | {"behind_alone": cell.behind_alone}
    part = board.track.point_label(point)
    return facts | {
        "behind_alone": cell.behind_alone,
        "place": standing.place if part == SCORE else standing.places_by_kind.get(part),
        "change_from_clean": standing.changes.get(part),
    }


def _standing_dict(board: Board, standing: Standing) -> dict[str, Any]:
    needed = standing.needed
    return {
        "rank": standing.rank,
        "learner": standing.row.label,
        "area": standing.score and standing.score.as_dict(),
        "area_on_new_data": standing.on_new_data and standing.on_new_data.as_dict(),
        "best": standing.best,
        "verdict": standing.verdict,
        "behind_alone": bool(standing.area and standing.area.behind_alone),
        "place": standing.place,
        "lead_over_the_next": standing.lead and standing.lead.as_dict(),
        "league": standing.row.league,
        "random_needs": standing.against_random and attrs.asdict(standing.against_random),
        "description_length": standing.description_length and attrs.asdict(standing.description_length),
        "labels_needed": needed and {"size": needed.size, "relation": needed.relation, "text": str(needed)},
        "seconds": standing.seconds,
        "timed_on_gpu": standing.timed_on_gpu,
        "flags": standing.flags,
        **_score_facts(standing),
        "points": [
            {"point": board.track.points[point], **cell.estimate.as_dict()}
            | {"test_margin": cell.test_margin, "best": cell.best}
            | _cell_facts(board, standing, point)
            for point, cell in standing.cells.items()
        ],
        "commands": commands_of(standing.row),
        "contributors": contributors_of(standing.row),
        "reruns": reruns_of(standing.row),
    }


def board_rows(boards: Iterable[Board]) -> Iterator[dict[str, Any]]:
    """Yield a CSV row for each method and point. New columns go last, so that old ones keep their places."""
    for board in boards:
        facts = board_dict(board)
        for standing, row in zip(board.standings, facts["rows"], strict=True):
            for cell in row["points"] or [{"point": {}}]:
                yield (
                    {
                        **{key: facts[key] for key in ("dataset", "protocol", "pretrained", "metric")},
                        **{key: row[key] for key in ("rank", "learner")},
                        "point": point_text(facts.get("at", {}) | cell["point"]),
                        **{
                            key: cell.get(key)
                            for key in ("mean", "low", "high", "repeats", "test_margin", "best")
                        },
                        "area": row["area"] and row["area"]["mean"],
                        "labels_needed": row["labels_needed"] and row["labels_needed"]["text"],
                        "seconds": row["seconds"],
                        "flags": "; ".join(row["flags"]),
                        "track": facts["title"],
                        **{key: cell.get(key) for key in ("verdict", "low_on_new_data", "high_on_new_data")},
                        "timed_on_gpu": row["timed_on_gpu"],
                        "league": row["league"],
                    }
                    | {key: value for key, value in cell.items() if key != "point"}
                    | _score_facts(standing)
                )


def trial_frame(records: Iterable[Record]) -> "pd.DataFrame":
    """Return a frame with a row for each trial."""
    import pandas as pd

    return pd.DataFrame([_entries(record) | flat_record(record) for record in records])


def board_frame(boards: Iterable[Board]) -> "pd.DataFrame":
    """Return a frame with a row for each board, method and point."""
    import pandas as pd

    rows = []
    for board in boards:
        for standing in board.standings:
            row, track = standing.row, board.track
            facts = {
                "track": track.title,
                "method": row.label,
                **_entries(row.records[0]),
                "league": row.league,
            }
            facts["pretrained"] = bool(row.records[0]["pretrained"])
            if isinstance(board, Scoreboard):
                facts |= {
                    "learner": row.label,
                    **_benchmark_facts(board),
                    "pretrained": any(r["pretrained"] for r in row.records),
                }
            for point, cell in standing.cells.items():
                scores = {
                    "metric": board.metric,
                    **cell.estimate.as_dict(),
                    **_cell_facts(board, standing, point),
                }
                scores |= {"rank": standing.rank, "area": standing.score and standing.score.mean}
                place = (track.sample["point"] if track.condition else {}) | track.points[point]
                place = {
                    f"point.{k}" if k in facts or k in scores else k: value for k, value in place.items()
                }
                rows.append(facts | place | scores | {"seconds": standing.seconds} | _score_facts(standing))
    numbers = dict.fromkeys(("low", "high", "low_on_new_data", "high_on_new_data", "area"), "float64")
    return pd.DataFrame(rows).astype(numbers | {"rank": "Int64"}) if rows else pd.DataFrame()


def _entries(record: Record) -> dict[str, Any]:
    return {kind: str(spec_of(record, kind)) for kind in ALL_KINDS}
