"""Reads workbooks, Parquet and JSON, whose cells are numbers or texts."""

import json
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dataeff_core import InputError
from dataeff_core.base import unknown
from dataeff_core.data import MAX_TABLE_BYTES
from dataeff_own_data.files.delimited import text_of
from dataeff_own_data.files.header import Grid, filled_width, named_header
from dataeff_own_data.reading.cells import as_cell
from dataeff_own_data.reading.columns import require_table_fits

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOKS, *PARQUET, *JSON)
"""The endings of the files that are tables."""
_MOST_UNPACKED = 5 * MAX_TABLE_BYTES


def read_workbook(path: Path, sheet: str | None, wanted: Collection[str]) -> Grid:
    """Return the rows of the named sheet, or else of the only one that has a `wanted` column."""
    import pandas as pd

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > _MOST_UNPACKED:
            raise InputError(f"{path} unpacks to {size:,} bytes; the limit is {_MOST_UNPACKED:,}.")
    frames = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    if sheet is not None:
        if sheet not in frames:
            raise unknown(f"sheet of {path}:", sheet, map(str, frames))
        frames = {sheet: frames[sheet]}
    grids = {name: _rows_of(frame, path) for name, frame in frames.items() if not frame.empty}
    names = [name for name, rows in grids.items() if named_header(rows, wanted) is not None] or list(grids)
    if len(names) > 1:
        raise InputError(
            f"{path} has the sheets {', '.join(map(repr, names))}. "
            f'Name one, as in table(..., sheet="{names[0]}"), or save it as a file of its own.'
        )
    return [row if filled_width(row) else [] for row in grids[names[0]]] if names else []


def read_parquet(path: Path) -> Grid:
    import pandas as pd
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    require_table_fits(str(path), metadata.num_rows, metadata.num_columns)
    frame = pd.read_parquet(path)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return [list(map(str, frame.columns)), *_rows_of(frame, path)]


def read_json(path: Path, encoding: str) -> Grid:
    """Read one record from each line, or a list of records. A nested field is named like `data.text`."""
    import pandas as pd

    text = text_of(path, encoding).strip()
    records: list[Any] = []
    if text.startswith("["):
        records = json.loads(text)
    else:
        for number, line in enumerate(text.split("\n"), 1):
            try:
                records += [json.loads(line)] if line.strip() else []
            except ValueError as error:
                raise InputError(f"{path}, line {number} is not one record of JSON: {error}") from None
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f'Each item of {path} must be a record, such as {{"text": "...", "label": "..."}}.')
    require_table_fits(str(path), len(records), len({key for record in records for key in record}))
    frame = pd.json_normalize(records)
    return [list(map(str, frame.columns)), *_rows_of(frame, path)]


def _rows_of(frame: "pd.DataFrame", path: Path) -> Grid:
    require_table_fits(str(path), len(frame) - 1, frame.shape[1])
    return [list(map(as_cell, row)) for row in frame.astype(object).to_numpy().tolist()]
