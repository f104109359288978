"""A table's named columns, from a file of any format."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from dataeff_core import InputError
from dataeff_core.data import MAX_TABLE_BYTES, near_matches
from dataeff_own_data.files import formats
from dataeff_own_data.files.delimited import read_delimited
from dataeff_own_data.files.header import Grid, likely_header, named_header
from dataeff_own_data.reading.cells import Cell, cell_text, plain_text
from dataeff_own_data.reading.labels import tidy

if TYPE_CHECKING:
    import pandas as pd

_TOTAL = re.compile(r"(grand )?(totals?|sum):?")


@attrs.frozen(eq=False)
class Sheet:
    """A file's cells. The frame's index holds the rows' numbers in the file, for messages."""

    path: Path
    frame: "pd.DataFrame"
    _with_blank_rows: "pd.DataFrame"

    def for_texts(self) -> "Sheet":
        """Return the sheet in which a row of empty cells between others is an item: an empty text."""
        return attrs.evolve(self, frame=self._with_blank_rows)

    def find(self, name: str) -> str | None:
        """Return the file's spelling of a column, if it has that."""
        spelled = {plain_text(column): str(column) for column in self.frame}
        return spelled.get(plain_text(name)) or spelled.get(plain_text(name.replace("_", " ")))

    def require(self, name: str, parameter: str = "") -> str:
        """Return the file's spelling of a column. `parameter` is what the user could name another by."""
        column = self.find(name)
        if column is None:
            raise self.lacks(name, parameter)
        return column

    def lacks(self, name: str, parameter: str = "") -> InputError:
        """Return the error that says that there is no such column."""
        advice = f"; set {parameter}=" if parameter else ""
        return InputError(
            f"{self.path} has no column {name!r}{advice}. {near_matches(name, map(str, self.frame))}"
        )

    def cells(self, column: str) -> list[str]:
        """Return a column's cells as text."""
        return list(map(unguarded, self.frame[column].tolist()))

    def refuse_totals(self) -> None:
        for cell in self.frame.iloc[-1]:
            if _TOTAL.fullmatch(plain_text(cell)) and self.frame.eq(cell).to_numpy().sum() == 1:
                row = self.frame.index[-1]
                raise InputError(f"{self.path}, row {row}: {cell!r} looks like a row of totals. Remove it.")


def unguarded(cell: Cell) -> str:
    """Return a cell's text without the apostrophe that keeps a spreadsheet from running a formula."""
    return re.sub(r"^'(?=[=+@'\t\r-])", "", cell_text(cell).strip()).strip()


def require_readable(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    size = path.stat().st_size
    if size > MAX_TABLE_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit is {MAX_TABLE_BYTES:,}.")


def read_sheet(path: Path, encoding: str, wanted: Collection[str], sheet: str | None = None) -> Sheet:
    """Read a table. Its header is the row that names one of the `wanted` columns, if there is one."""
    require_readable(path)
    suffix = path.suffix.lower()
    try:
        if suffix in formats.WORKBOOKS:
            rows = formats.read_workbook(path, sheet, wanted)
            place = named_header(rows, wanted)
            return _below_header(path, rows, likely_header(rows) if place is None else place)
        if suffix in formats.PARQUET:
            return _below_header(path, formats.read_parquet(path), first_number=0)
        if suffix in formats.JSON:
            return _below_header(path, formats.read_json(path, encoding), first_number=0)
    except InputError:
        raise
    except Exception as error:  # what a damaged file makes these libraries raise has no bounds
        raise InputError(f"Cannot read {path}: {error}") from None
    rows, place, separator = read_delimited(path, encoding, wanted)
    return _below_header(path, rows, place, separator=separator)


def _below_header(
    path: Path, rows: Grid, place: int = 0, *, first_number: int = 1, separator: str = ","
) -> Sheet:
    import pandas as pd

    if not any(rows):
        raise InputError(f"{path} is empty.")
    header = rows[place]
    width = len(header)
    body = {
        number: row if len(row) == width else [*row, *[""] * width][:width]
        for number, row in enumerate(rows[place + 1 :], place + 1 + first_number)
        if row and (row != header or width == 1)  # files that were joined repeat their header
    }
    filled = [
        number for number, row in body.items() if any(cell_text(cell).strip("- \t\n\xa0") for cell in row)
    ]
    if not filled:
        raise InputError(f"{path} has no rows below its header.")

    names = [tidy(cell_text(name)) for name in header]
    frame = pd.DataFrame(list(body.values()), index=list(body), dtype=object)
    used = [column for column in range(width) if names[column] or frame[column].ne("").any()]
    frame = frame[used].set_axis([names[column] or f"Unnamed: {column}" for column in used], axis=1)
    for name, count in Counter(map(plain_text, frame.columns)).items():
        if count > 1:
            raise InputError(f"{path} has two columns named {name!r}. Rename one.")
    frame.attrs["separator"] = separator
    return Sheet(path, frame.loc[filled], with_blank_rows=frame if width == 1 else frame.loc[: filled[-1]])
