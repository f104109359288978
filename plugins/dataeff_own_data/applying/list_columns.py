"""Adds to the rows of a list what a person needs to label an item, and dataeff needs to find it again."""

from collections.abc import Sequence
from typing import Any

from dataeff_core import Array, Data
from dataeff_own_data.applying.output_files import Row
from dataeff_own_data.files.list_format import heading_of_cell
from dataeff_own_data.reading.user_data import UserData


def with_details(rows: list[Row], data: Data, items: Sequence[Any] | Array) -> list[Row]:
    """Add the texts or the cells of these items of a dataset, which the rows name by `item`."""
    cells = None
    if isinstance(data, UserData) and data.cells:
        cells = data.cells([row["item"] for row in rows])
    if isinstance(data, UserData) and data.index is not None:
        index = dict(enumerate(data.index, 1))
        rows = [row | {"index": index.get(row["item"])} for row in rows]
    return with_cells(rows, items, cells)


def with_cells(rows: list[Row], items: Sequence[Any] | Array, cells: Sequence[Row] | None) -> list[Row]:
    """Add each item's cells, as in `Items.cells`. An item without any adds its text, if it is one."""
    if cells is None:
        cells = [{"text": item} if isinstance(item, str) else {} for item in items]
    headings = {
        column: heading_of_cell(column, rows[0]) for column in {name for row in cells for name in row}
    }
    return [
        row | {headings[column]: cell for column, cell in of_row.items()}
        for row, of_row in zip(rows, cells, strict=True)
    ]
