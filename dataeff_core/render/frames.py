"""Results as tidy pandas tables."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from dataeff_core.analysis.ranking import Board
from dataeff_core.render.export import flat_record
from dataeff_core.store.naming import spec_of
from dataeff_core.store.record import ALL_KINDS, Record


def trial_frame(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each trial."""
    return pd.DataFrame([_entries(record) | flat_record(record) for record in records])


def board_frame(boards: Iterable[Board]) -> pd.DataFrame:
    """A row for each board, method and point."""
    rows = []
    for board in boards:
        for standing in board.standings:
            row, entries = standing.row, _entries(standing.row.records[0])
            for point, cell in standing.cells.items():
                low, high = (cell.on_new_data and cell.on_new_data.interval) or (None, None)
                facts = {"track": board.track.title, "method": row.label, **entries, "league": row.league}
                facts["pretrained"] = bool(row.records[0]["pretrained"])
                scores = {"metric": board.metric, **cell.estimate.as_dict()}
                scores |= {"low_on_new_data": low, "high_on_new_data": high, "verdict": cell.verdict}
                scores |= {"rank": standing.rank, "area": standing.score and standing.score.mean}
                place = {
                    f"point.{key}" if key in facts or key in scores else key: value
                    for key, value in board.track.points[point].items()
                }
                rows.append(facts | place | scores)
    numbers = dict.fromkeys(("low", "high", "low_on_new_data", "high_on_new_data", "area"), "float64")
    return pd.DataFrame(rows).astype(numbers | {"rank": "Int64"}) if rows else pd.DataFrame()


def _entries(record: Record) -> dict[str, Any]:
    return {kind: str(spec_of(record, kind)) for kind in ALL_KINDS}
