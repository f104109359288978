"""Finds the header of a table, below any titles."""

import statistics
from collections.abc import Collection, Sequence

from dataeff_own_data.reading.cells import Cell, cell_text, plain_text

Grid = list[list[Cell]]
"""A file's rows, from its first. An empty line has no cells."""
HEADER_WITHIN = 30


def filled_width(row: Sequence[Cell]) -> int:
    """Return the number of cells up to the last that holds something."""
    return max((place for place, cell in enumerate(row, 1) if cell_text(cell).strip()), default=0)


def named_header(rows: Grid, wanted: Collection[str]) -> int | None:
    """Return the place of the row that names one of the `wanted` columns, if one does."""
    names = set(map(plain_text, wanted))
    places = [place for place, row in enumerate(rows[:HEADER_WITHIN]) if names & set(map(plain_text, row))]
    # A title may hold a column's name too, but is shorter. A row of data may, but comes later.
    return max(places, key=lambda place: filled_width(rows[place]), default=None)


def likely_header(rows: Grid) -> int:
    """Return the place of the first row that is as wide as most, if it can be a header; else of the first."""
    widths = [filled_width(row) for row in rows[:HEADER_WITHIN]]
    if not any(widths):
        return 0
    usual_width = statistics.median_high(filter(None, widths))
    first = next(place for place, width in enumerate(widths) if width)
    wide = next(place for place, width in enumerate(widths) if width >= usual_width)
    has_numbers = any(cell_text(cell).strip().replace(".", "").isdigit() for cell in rows[wide][:2])
    is_even = all(len(row) in (0, len(rows[wide])) for row in rows[wide:HEADER_WITHIN])
    return wide if is_even and not has_numbers else first
