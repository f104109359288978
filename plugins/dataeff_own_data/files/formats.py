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
    from python_calamine import CalamineWorkbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *WORKBOOKS, *PARQUET, *JSON)
"""The endings of the files that are tables."""
_MOST_UNPACKED = 5 * MAX_TABLE_BYTES


def read_workbook(path: Path, sheet: str | None, wanted: Collection[str]) -> Grid:
    """Return the rows of the named sheet, or else of the only one that has a `wanted` column."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > _MOST_UNPACKED:
            raise InputError(f"{path} unpacks to {size:,} bytes; the limit is {_MOST_UNPACKED:,}.")
    with CalamineWorkbook.from_path(path) as book:
        if sheet is not None and sheet not in book.sheet_names:
            raise unknown(f"sheet of {path}:", sheet, book.sheet_names)
        worksheets = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        grids = {name: _cells_of_sheet(book, name, path) for name in ([sheet] if sheet else worksheets)}
    grids = {name: rows for name, rows in grids.items() if rows}
    names = [name for name, rows in grids.items() if named_header(rows, wanted) is not None] or list(grids)
    if len(names) > 1:
        raise InputError(
            f"{path} has the sheets {', '.join(map(repr, names))}. "
            f'Name one, as in table(..., sheet="{names[0]}"), or save it as a file of its own.'
        )
    return [row if filled_width(row) else [] for row in grids[names[0]]] if names else []


def _cells_of_sheet(book: "CalamineWorkbook", name: str, path: Path) -> Grid:
    """Return a sheet's rows. A cell that is merged down over several rows stands in each of them."""
    tells_merges = path.suffix.lower() != ".ods"
    sheet = book.get_sheet_by_name(name, load_merged_cells=tells_merges)
    last_row, last_column = sheet.end or (0, 0)
    require_table_fits(str(path), last_row, last_column + 1)
    rows = [list(map(as_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if tells_merges else ():
        if left <= last_column:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def read_parquet(path: Path) -> Grid:
    import pandas as pd
    from pyarrow import parquet

    metadata = parquet.read_metadata(path)
    require_table_fits(str(path), metadata.num_rows, metadata.num_columns)
    frame = pd.read_parquet(path)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    return [list(map(str, frame.columns)), *_rows_of(frame)]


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
    frame = pd.json_normalize([{key: _choices(value) for key, value in record.items()} for record in records])
    return [list(map(str, frame.columns)), *_rows_of(frame)]


def _choices(value: Any) -> Any:
    """Unwrap Label Studio's several choices, so that they share a column with its single ones."""
    return value["choices"] if isinstance(value, dict) and value.keys() == {"choices"} else value


def _rows_of(frame: "pd.DataFrame") -> Grid:
    return [list(map(as_cell, row)) for row in frame.astype(object).to_numpy().tolist()]
