"""Reads a CSV or TSV file as spreadsheets save it. Every cell stays text."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from dataeff_core import InputError
from dataeff_core.data import MAX_TABLE_BYTES, near_matches
from dataeff_core.ingest import plain_text, require_table_fits

if TYPE_CHECKING:
    import pandas as pd

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30
_TOTAL = re.compile(r"(grand )?(totals?|sum):?")


@attrs.frozen(eq=False)
class Sheet:
    """The frame's index holds the rows' numbers in a spreadsheet, for messages."""

    path: Path
    frame: "pd.DataFrame"
    separator: str

    def find(self, name: str) -> str | None:
        return next((str(column) for column in self.frame if plain_text(column) == plain_text(name)), None)

    def require(self, name: str, parameter: str) -> str:
        if (found := self.find(name)) is None:
            raise _no_column(self.path, name, parameter, map(str, self.frame))
        return found

    def cells(self, column: str) -> list[str]:
        """Without the apostrophe that keeps a spreadsheet from taking a cell for a formula."""
        return [re.sub(r"^'(?=[=+@'-])", "", cell.strip()) for cell in self.frame[column].tolist()]


def _no_column(path: Path, name: str, parameter: str, columns: Iterable[str]) -> InputError:
    hint = f"; set {parameter}=. {near_matches(name, columns)}" if parameter else "."
    return InputError(f"{path} has no column {name!r}{hint}")


def read_sheet(path: Path, encoding: str, wanted: Collection[str], parameter: str = "label") -> Sheet:
    """The header is the first row that names one of the `wanted` columns."""
    import pandas as pd

    text = _text_of(path, encoding)
    skipped, separator, header = _header(path, text, wanted, parameter)
    require_table_fits(str(path), text.count("\n") - skipped - 1, len(header))
    body = "".join(text.split("\n", skipped)[skipped:]).removesuffix("```\n")
    try:
        frame = pd.read_csv(
            io.StringIO("\n" * skipped + body),
            sep=separator,
            skiprows=skipped,
            header=None,
            dtype=object,
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except ValueError as error:
        cause = str(error).split("error: ")[-1].strip()
        raise InputError(f"Cannot read {path}: {cause}. Quote a cell that holds {separator!r}.") from None
    frame.index += skipped + 1
    filled = frame.map(str.strip).ne("")
    has_values = (filled & frame.ne("-")).any(axis=1)
    frame = frame.loc[has_values, filled.any(axis=0)]
    names = [name.strip() or f"Unnamed: {place}" for place, name in frame.iloc[0].items()]
    frame = frame.iloc[1:].set_axis(names, axis=1)
    if len(set(map(plain_text, names))) < len(names):
        twice = next(name for name in names if list(map(plain_text, names)).count(plain_text(name)) > 1)
        raise InputError(f"{path} has two columns named {twice!r}. Rename one.")
    if frame.empty:
        raise InputError(f"{path} has no rows below its header.")
    for cell in frame.iloc[-1]:
        if _TOTAL.fullmatch(plain_text(cell)) and frame.eq(cell).to_numpy().sum() == 1:
            raise InputError(
                f"{path}, row {frame.index[-1]}: {cell!r} looks like a row of totals. Remove it."
            )
    return Sheet(path, frame, separator)


def _text_of(path: Path, encoding: str) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"{path} is not a text file. Save it as CSV.")
    if (size := path.stat().st_size) > MAX_TABLE_BYTES:
        raise InputError(f"{path} has {size:,} bytes; the limit is {MAX_TABLE_BYTES:,}.")
    try:
        return path.read_text(encoding).removeprefix("\ufeff").replace("\0", "").rstrip("\n") + "\n"
    except (UnicodeError, LookupError, OSError) as error:
        raise InputError(
            f'Cannot read {path} as {encoding}: {error}. Save it as "CSV UTF-8", or give its encoding, '
            'such as encoding="cp1252" or "utf-16".'
        ) from None


def _header(path: Path, text: str, wanted: Collection[str], parameter: str) -> tuple[int, str, list[str]]:
    """The lines above it, the separator, and its cells."""
    lines = itertools.islice(io.StringIO(text), _HEADER_WITHIN)
    rows = [
        (
            number,
            separator,
            next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []),
        )
        for number, line in enumerate(lines)
        for separator in _SEPARATORS
    ]
    names = set(map(plain_text, wanted))
    if headers := [row for row in rows if names.intersection(map(plain_text, row[2]))]:
        # A title may hold a column's name too, but fills fewer cells.
        return max(headers, key=lambda row: sum(map(bool, row[2])))
    if not text.strip():
        raise InputError(f"{path} is empty.")
    widest = max(rows, key=lambda row: len(row[2]))
    raise _no_column(path, next(iter(wanted)), parameter, widest[2])
