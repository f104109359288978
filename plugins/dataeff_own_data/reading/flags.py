"""Reads labels from a column of 0 and 1 for each tag or class."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from dataeff_core import Array, InputError
from dataeff_own_data.reading.cells import as_cell, plain_cell
from dataeff_own_data.reading.labels import without_zero_fraction
from dataeff_own_data.reading.quantities import TRUTH_VALUES

_NO, _YES, _BLANK, _OTHER = range(4)
_MEANINGS = {
    "": _BLANK,
    **{word: _YES if value else _NO for word, value in TRUTH_VALUES.items()},
    **dict.fromkeys(("1", "x", "y", "t", "✓", "✔", "ja", "oui"), _YES),
    **dict.fromkeys(("0", "n", "f", "nein", "non"), _NO),
}


def are_flags(cells: Array) -> bool:
    """Return whether each of these cells is a yes, a no or blank."""
    return bool(np.all(_meanings(cells) != _OTHER))


def flags_as_lists(cells: Array, names: Sequence[str], where: str, rows: Sequence[Any]) -> list[str]:
    """Return for each row a list in JSON of the names of its marked columns, or "" if it is all blank.

    Where people only tick what applies, a blank beside a tick is a no. Where they write both yes and no,
    it may as well mean that nobody has looked, so it is refused.
    """
    meanings = _meanings(cells)
    for row, column in np.argwhere(meanings == _OTHER)[:1]:
        raise InputError(
            f"{where}, row {rows[row]}: the column {names[column]!r} holds {cells[row, column]!r}. "
            "Write 1 or 0, True or False, yes or no, or an x where it applies."
        )
    is_yes, is_blank = meanings == _YES, meanings == _BLANK
    is_unlabelled = is_blank.all(1)
    if np.any(is_yes.any(1) & (meanings == _NO).any(1)):
        for row, column in np.argwhere(is_blank & ~is_unlabelled[:, None])[:1]:
            raise InputError(
                f"{where}, row {rows[row]}: the column {names[column]!r} is empty, and others of that row "
                "are not. Fill in a 0 if it does not apply, or empty them all to leave the row unlabelled."
            )
    return [
        ""
        if unlabelled
        else json.dumps([names[column] for column in np.flatnonzero(marked)], ensure_ascii=False)
        for marked, unlabelled in zip(is_yes, is_unlabelled, strict=True)
    ]


def _meanings(cells: Array) -> Array:
    import pandas as pd

    places, distinct = pd.factorize(cells.ravel(), use_na_sentinel=False)
    texts = [without_zero_fraction(plain_cell(as_cell(cell))) for cell in distinct]
    return np.array([_MEANINGS.get(text, _OTHER) for text in texts], np.int8)[places].reshape(cells.shape)
