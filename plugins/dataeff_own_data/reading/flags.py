"""Reads labels from a column of 0 and 1 for each tag or class."""

import json
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from dataeff_core import Array, InputError
from dataeff_own_data.reading.cells import as_cell, plain_cell
from dataeff_own_data.reading.quantities import TRUTH_VALUES, Quantity, quantity_in

_NO, _YES, _BLANK, _OTHER = range(4)
_MEANINGS = {
    "": _BLANK,
    **{word: _YES if value else _NO for word, value in TRUTH_VALUES.items()},
    **dict.fromkeys(("x", "y", "t", "✓", "✔", "ja", "oui"), _YES),
    **dict.fromkeys(("n", "f", "nein", "non"), _NO),
}


def are_flags(cells: Array) -> bool:
    """Return whether each of these cells is a yes, a no or blank."""
    return bool(np.all(_meanings(cells) != _OTHER))


def are_ticked(cells: Array, name: str, where: str, rows: Any) -> Array:
    """Return for each cell of a column whether it is a yes."""
    return np.asarray(_valid_meanings(cells[:, None], [name], where, rows)[:, 0] == _YES)


def as_matrix(values: Any, headings: Sequence[str]) -> Array | None:
    """Return the values as an array with a column for each tag, or None if each is an item's tags."""
    if getattr(values, "ndim", 1) == 2:
        matrix = np.asarray(values)
        is_numeric = matrix.dtype.kind in "biuf"
        return matrix if is_numeric or len(headings) > 1 or are_flags(matrix) else None
    rows = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    given = [row for row in rows if as_cell(row) != ""]
    widths = {len(row) if isinstance(row, list | tuple) else 0 for row in given}
    if len(widths) != 1 or min(widths) < 2 or not all(_is_flag(cell) for row in given for cell in row):
        return None
    return np.array([row if isinstance(row, list | tuple) else [None] * min(widths) for row in rows], float)


def _is_flag(value: Any) -> bool:
    return not isinstance(value, str) and as_cell(value) in (0, 1, "True", "False", "")


def flags_as_lists(cells: Array, names: Sequence[str], where: str, rows: Sequence[Any]) -> list[str]:
    """Return for each row a list in JSON of the names of its marked columns, or "" if it is all blank.

    Where people only tick what applies, a blank beside a tick is a no. Where they write both yes and no,
    it may as well mean that nobody has looked, so it is refused.
    """
    meanings = _valid_meanings(cells, names, where, rows)
    is_yes, is_blank = meanings == _YES, meanings == _BLANK
    is_unlabelled = is_blank.all(1)
    if np.any(is_yes.any(1) & (meanings == _NO).any(1)):
        for row, column in np.argwhere(is_blank & ~is_unlabelled[:, None])[:1]:
            raise InputError(
                f"{where}, row {rows[row]}: the column {names[column]!r} is empty, and others of that row "
                "are not. Fill in a 0 if it does not apply, or empty them all to leave the row unlabelled."
            )
    lists = [json.dumps(list(compress(names, marked)), ensure_ascii=False) for marked in is_yes.tolist()]
    return ["" if unlabelled else cell for cell, unlabelled in zip(lists, is_unlabelled, strict=True)]


def _valid_meanings(cells: Array, names: Sequence[str], where: str, rows: Sequence[Any]) -> Array:
    """Return the cells' meanings, or stop at a cell that is neither a yes, a no nor blank."""
    meanings = _meanings(cells)
    for row, column in np.argwhere(meanings == _OTHER)[:1]:
        raise InputError(
            f"{where}, row {rows[row]}: the column {names[column]!r} holds {cells[row, column]!r}. "
            "Write 1 or 0, True or False, yes or no, or an x where it applies."
        )
    return meanings


def _meanings(cells: Array) -> Array:
    import pandas as pd

    places, distinct = pd.factorize(cells.ravel(), use_na_sentinel=False)
    meanings = np.array([_meaning(plain_cell(as_cell(cell))) for cell in distinct], np.int8)
    return np.asarray(meanings[places].reshape(cells.shape))


def _meaning(text: str) -> int:
    number = quantity_in(text.replace(",", "."), ".")
    if number in (Quantity(0), Quantity(1)):
        return _YES if number.value else _NO
    return _MEANINGS.get(text, _OTHER)
