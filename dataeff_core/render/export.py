"""Records and boards as JSON and CSV."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from dataeff_core.analysis.ranking import Board, Standing
from dataeff_core.analysis.tracks import Row, key_of
from dataeff_core.render.credits import contributors_of, reruns_of
from dataeff_core.store.naming import command_for, point_text, spec_of
from dataeff_core.store.record import Record, kinds_in

_ON_NEW_DATA = ("low_on_new_data", "high_on_new_data")


_ADDED = ("verdict", *_ON_NEW_DATA, "behind_alone")
"""These columns come last, so that the released ones keep their places."""


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False)


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(value: Any) -> Any:
        return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value

    header = list({key: None for row in rows for key in row})
    output = io.StringIO()
    lines: list[list[Any]] = [header, *([row.get(key) for key in header] for row in rows)]
    csv.writer(output, lineterminator="\n").writerows(map(as_text, line) for line in lines)
    return output.getvalue().removesuffix("\n")


def flat_record(record: Record) -> dict[str, Any]:
    """A record as one CSV row. Traces and provenance are in the JSON form only."""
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
        **({"axis": track.condition, "at": track.sample["point"]} if track.condition else {}),
        "metric": board.metric,
        "higher_is_better": board.higher_is_better,
        "target": board.target,
        "ranked_points": [track.points[point] for point in board.ranked_points],
        "rows": [_standing_dict(board, standing) for standing in board.standings],
        "notes": board.notes,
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
        "points": [
            {
                "point": board.track.points[point],
                **cell.estimate.as_dict(),
                "test_margin": cell.test_margin,
                "best": cell.best,
                "verdict": cell.verdict,
                "behind_alone": cell.behind_alone,
                **dict(
                    zip(
                        _ON_NEW_DATA,
                        (cell.on_new_data and cell.on_new_data.interval) or (None, None),
                        strict=True,
                    )
                ),
            }
            for point, cell in standing.cells.items()
        ],
        "commands": commands_of(standing.row),
        "contributors": contributors_of(standing.row),
        "reruns": reruns_of(standing.row),
    }


def board_rows(boards: Iterable[Board]) -> Iterator[dict[str, Any]]:
    """One CSV row for each learner and point."""
    for board in map(board_dict, boards):
        for row in board["rows"]:
            for cell in row["points"] or [{"point": {}}]:
                yield {
                    **{key: board[key] for key in ("dataset", "protocol", "pretrained", "metric")},
                    **{key: row[key] for key in ("rank", "learner")},
                    **{key: value for key, value in cell.items() if key not in _ADDED},
                    "point": point_text(cell["point"]),
                    "area": row["area"] and row["area"]["mean"],
                    "labels_needed": row["labels_needed"] and row["labels_needed"]["text"],
                    "seconds": row["seconds"],
                    "flags": "; ".join(row["flags"]),
                    "track": board["title"],
                    **{key: cell.get(key) for key in _ADDED[:-1]},
                    "timed_on_gpu": row["timed_on_gpu"],
                    "behind_alone": cell.get("behind_alone"),
                }
