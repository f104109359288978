"""Reads a CSV or TSV file as spreadsheets save it. Every cell stays text."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterable
from operator import not_
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from dataeff_core import InputError
from dataeff_core.data import MAX_TABLE_BYTES, near_matches
from dataeff_own_data.reading import plain_text, require_table_fits, tidy

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_TOTAL = re.compile(r"(grand )?(totals?|sum):?")


@attrs.frozen(eq=False)
class Sheet:
    """A file's cells. The frame's index holds the rows' numbers in a spreadsheet, for messages."""

    path: Path
    frame: "pd.DataFrame"
    separator: str

    def find(self, name: str) -> str | None:
        found = {plain_text(column): str(column) for column in self.frame}
        return found.get(plain_text(name)) or found.get(plain_text(name.replace("_", " ")))

    def require(self, name: str, parameter: str) -> str:
        if (found := self.find(name)) is None:
            raise _no_column(self.path, name, parameter, map(str, self.frame))
        return found

    def cells(self, column: str) -> list[str]:
        """Return the cells without the apostrophe that keeps a spreadsheet from running a formula."""
        return [re.sub(r"^'(?=[=+@'-])", "", cell.strip()) for cell in self.frame[column].tolist()]


def _no_column(path: Path, name: str, parameter: str, columns: Iterable[str]) -> InputError:
    hint = f"; set {parameter}=. {near_matches(name, columns)}" if parameter else "."
    return InputError(f"{path} has no column {name!r}{hint}")


def read_sheet(
    path: Path, encoding: str, wanted: Collection[str], parameter: str = "label", *, of_texts: bool = False
) -> Sheet:
    """Read the table whose header names one of the `wanted` columns, if any are given.

    Rows of empty cells are left out, except between the rows of a table of texts, where they are empty texts.
    """
    import pandas as pd

    text = text_of(path, encoding)
    skipped, separator, header = _header(path, text, wanted, parameter)
    lines = text.count("\n") if '"' not in text else re.sub('"[^"]*"', "", text).count("\n")
    require_table_fits(str(path), lines - skipped - 1, len(header))
    body = "".join(text.split("\n", skipped)[skipped:]).removesuffix("```\n")
    try:
        frame = pd.read_csv(
            io.StringIO("\n" * skipped + body),
            sep=separator if len(header) > 1 else "\x1f",
            skiprows=skipped,
            header=None,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except ValueError as error:
        cause = str(error).split("error: ")[-1].strip()
        raise InputError(
            f"Cannot read {path}: {cause}. Quote a cell that holds {separator!r} or '\"'."
        ) from None
    frame.index += skipped + 1
    if body.count("\n") > len(frame):
        _refuse_stray_quotes(path, frame, body, separator)
    filled = frame.map(str.strip).ne("")
    kept = (filled & frame.ne("-")).any(axis=1)
    if of_texts and not kept.all():
        heights = 1 + frame.map(lambda cell: cell.count("\n")).sum(axis=1)
        first_lines = pd.Series(body.split("\n")).iloc[heights.cumsum() - heights].str.strip().to_numpy()
        kept |= (first_lines != "") & ((frame.index < kept[::-1].idxmax()) | (len(header) == 1))
    frame = frame.loc[kept, filled.any(axis=0)]
    names = [tidy(name) or f"Unnamed: {place}" for place, name in frame.iloc[0].items()]
    frame = frame.iloc[1:].set_axis(names, axis=1)
    if len(set(map(plain_text, names))) < len(names):
        twice = next(name for name in names if list(map(plain_text, names)).count(plain_text(name)) > 1)
        raise InputError(f"{path} has two columns named {twice!r}. Rename one.")
    if frame.empty:
        raise InputError(f"{path} has no rows below its header.")
    for cell in () if of_texts else frame.iloc[-1]:
        if _TOTAL.fullmatch(plain_text(cell)) and frame.eq(cell).to_numpy().sum() == 1:
            raise InputError(
                f"{path}, row {frame.index[-1]}: {cell!r} looks like a row of totals. Remove it."
            )
    return Sheet(path, frame, separator)


def _refuse_stray_quotes(path: Path, frame: "pd.DataFrame", body: str, separator: str) -> None:
    """A ditto mark or an unpaired quote opens a cell that swallows whole rows, up to the next one."""
    place = 0
    for row, *cells in frame.itertuples():
        for cell in (cell for cell in cells if "\n" in cell):
            found = body.find('"' + cell.replace('"', '""') + '"', place)
            holds_rows = cell.count(separator) == cell.count("\n") * (len(cells) - 1) > 0
            stood_alone = {cell[0], cell[-1]} in ({separator}, {separator, "\n"})
            if found < 0 or (holds_rows and (stood_alone or separator == "\t")):
                line = row + sum(above.count("\n") for above in frame.loc[: row - 1].to_numpy().flat)
                raise InputError(
                    f"{path}, line {line}: a stray quote mark makes one cell of the rows that follow. "
                    'Remove it, or write that cell in quotes with the mark doubled, as in """".'
                )
            place = found


def text_of(path: Path, encoding: str) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json"):
        raise InputError(f"{path} is not a CSV file. Save it as CSV.")
    if (size := path.stat().st_size) > MAX_TABLE_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit is {MAX_TABLE_BYTES:,}.")
    try:
        return path.read_text(encoding).removeprefix("\ufeff").replace("\0", "").rstrip("\n") + "\n"
    except (UnicodeError, LookupError, OSError) as error:
        raise InputError(
            f'Cannot read {path} as {encoding}: {error}. Save it as "CSV UTF-8", or give its encoding, '
            'such as encoding="cp1252" or "utf-16".'
        ) from error


def _header(path: Path, text: str, wanted: Collection[str], parameter: str) -> tuple[int, str, list[str]]:
    """Return the number of lines above the header, its separator, and its cells."""
    lines = [line[:100_000] for line in itertools.islice(io.StringIO(text), _HEADER_WITHIN)]
    rows = [
        (number, separator, cells)
        for number in range(len(lines))
        for separator in _SEPARATORS
        if (cells := _first_row(lines[number:], separator))
    ]
    names = set(map(plain_text, wanted))
    headers = [row for row in rows if names.intersection(map(plain_text, row[2]))] if names else rows[:4]
    if headers:
        # A title may hold a column's name too, but is shorter. A row of data may, but comes later.
        return max(headers, key=lambda row: len(row[2]) - len(list(itertools.takewhile(not_, row[2][::-1]))))
    if not text.strip():
        raise InputError(f"{path} is empty.")
    widest = max(rows, key=lambda row: len(row[2]))
    raise _no_column(path, next(iter(wanted)), parameter, widest[2])


def _first_row(lines: list[str], separator: str) -> list[str]:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell that is far too long for a heading
        return []
