"""Reads a CSV or TSV file as spreadsheets save it. Every cell stays text."""

import csv
import io
import itertools
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from dataeff_core import InputError
from dataeff_core.data import MAX_TABLE_BYTES
from dataeff_own_data.files.header import HEADER_WITHIN, Grid, filled_width, likely_header, named_header
from dataeff_own_data.reading.columns import require_table_fits

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_HEAD_LENGTH = 2_000_000


def text_of(path: Path, encoding: str) -> str:
    try:
        return path.read_text(encoding).removeprefix("\ufeff").replace("\0", "")
    except (UnicodeError, LookupError, OSError) as error:
        raise InputError(
            f'Cannot read {path} as {encoding}: {error}. Save it as "CSV UTF-8", or give its encoding, '
            'such as encoding="cp1252" or "utf-16".'
        ) from error


def read_delimited(path: Path, encoding: str, wanted: Collection[str]) -> tuple[Grid, int, str]:
    """Return the rows, the place of the header among them, and the separator."""
    text = text_of(path, encoding).rstrip("\n").removesuffix("\n```")
    csv.field_size_limit(MAX_TABLE_BYTES)
    separator, header_place, width = _layout(text[:_HEAD_LENGTH], wanted)
    require_table_fits(str(path), re.sub('"[^"]*"', "", text).count("\n") - header_place, width)

    lines = io.StringIO(text).readlines()
    reader = _reader(lines, separator)
    rows: Grid = []
    start = 0
    for row in reader:
        if reader.line_num > start + 1 and _has_stray_quote(row, lines[start : reader.line_num], separator):
            raise InputError(
                f"{path}, line {start + 1}: a stray quote mark makes one cell of the rows that follow. "
                'Remove it, or write that cell in quotes with the mark doubled, as in """".'
            )
        if len(rows) > header_place and len(row) > width and filled_width(row) > width:
            raise InputError(
                f"{path}, line {start + 1} has {len(row)} cells, and the header has {width}. "
                f"Quote a cell that holds {separator!r} or '\"'."
            )
        rows.append(row if lines[start].strip() else [])
        start = reader.line_num
    return rows, header_place, separator


def _reader(lines: Any, separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


class _Layout(NamedTuple):
    separator: str
    header_place: int
    width: int


def _layout(head: str, wanted: Collection[str]) -> _Layout:
    """Choose the separator whose header names a `wanted` column, or else that gives the most even rows."""
    lines = head.split("\n", HEADER_WITHIN)
    merits: dict[_Layout, tuple[int, ...]] = {}
    for separator in _NO_SEPARATOR + _SEPARATORS:
        rows = list(itertools.islice(_reader(io.StringIO(head), separator), HEADER_WITHIN)) or [[]]
        place = named_header(rows, wanted)
        if place is not None:
            merits[_Layout(separator, place, len(rows[place]))] = (True, filled_width(rows[place]))
            continue
        place = likely_header(rows)
        if f"{separator} " in lines[place]:  # more likely a sentence than a header below a title
            place = next((number for number, row in enumerate(rows) if row), 0)
        width = len(rows[place])
        n_alike = sum(len(row) == width for row in rows[place:])
        merits[_Layout(separator, place, width)] = (False, width > 1, n_alike, width)
    return max(merits, key=merits.__getitem__)


def _has_stray_quote(row: list[str], lines: list[str], separator: str) -> bool:
    """A ditto mark or an unpaired quote opens a cell that swallows whole rows, up to the next one."""
    for cell in (cell for cell in row if "\n" in cell):
        is_quoted_whole = '"' + cell.replace('"', '""') + '"' in "".join(lines)
        holds_rows = cell.count(separator) == cell.count("\n") * (len(row) - 1) > 0
        marks_stood_alone = {cell[0], cell[-1]} in ({separator}, {separator, "\n"})
        if not is_quoted_whole or (holds_rows and (marks_stood_alone or separator == "\t")):
            return True
    return False
