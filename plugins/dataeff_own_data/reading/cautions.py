"""Finds what a user should know of a table: columns that give the label away, and wild cells."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from dataeff_core import Array
from dataeff_core.base import notices
from dataeff_own_data.reading.column_types import looks_serial
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.notation import Notation

_FEW = 10
_WILD = 30
"""A cell is wild if it lies so many times further from the median than 9 in 10 cells do."""


@functools.lru_cache(maxsize=1000)
def tell_once(_state: str, text: str) -> None:
    """Give a notice once for each state of the data, which one command may load several times."""
    notices.warning("%s", text)


def leak_cautions(
    reader: TableReader, codes: Array, labels: Array, notation: Notation, *, has_groups: bool
) -> list[str]:
    """Return a sentence for each column that may make a score too high. `codes` identify the cells."""
    rows = np.flatnonzero(labels != "")
    _, distinct = np.unique(codes[rows], axis=0, return_index=True)  # copies agree in every column
    rows = rows[distinct]
    _, classes = np.unique(labels[rows], return_inverse=True)
    cautions = []
    for column, cells in zip(reader.columns, codes.T, strict=True):
        leave_out = f'leave it out by types={{"{column.name}": "ignore"}}, or scores will be too high.'
        if column.is_text:
            continue
        likeness = notation.how_repeated(cells[rows], labels[rows])
        if likeness:
            cautions.append(f"The column {column.name!r} {likeness}. If it repeats the label, {leave_out}")
        elif column.kind == "number" and np.isfinite(cells).all() and looks_serial(cells):
            cautions.append(
                f"The column {column.name!r} never repeats a value. If it is a serial number, {leave_out}"
            )
        elif not has_groups and _names_groups(cells[rows], classes):
            cautions.append(
                f"The column {column.name!r} fixes the label: rows that share its value share their label. "
                f'If it names a patient or the like, give groups="{column.name}", or scores will be too high.'
            )
    return cautions


def _names_groups(cells: Array, classes: Array) -> bool:
    """Return whether each of many values fixes the label, as a patient's name does."""
    order = np.argsort(cells, kind="stable")
    same_value = cells[order][1:] == cells[order][:-1]
    same_class = np.diff(classes[order]) == 0
    if np.sum(~same_value) < _FEW or not same_class[same_value].all():
        return False
    chance = float(np.square(np.bincount(classes) / len(classes)).sum())
    # Along a measurement that tells the classes apart, the label changes only a few times.
    changes_often = np.mean(~same_class[~same_value]) > (1 - chance) / 3
    return bool(changes_often and chance ** same_value.sum() < 1e-3)


def wild_cells(reader: TableReader, codes: Array, rows: Sequence[Any] | Array, where: str) -> list[str]:
    """Return a sentence for each column of numbers that has cells far beyond the rest."""
    remarks = []
    for column, numbers in zip(reader.columns, codes.T, strict=True):
        wild = wild_places(numbers) if column.kind == "number" else []
        if wild:
            others = f", like {len(wild) - 1:,} more" if len(wild) > 1 else ""
            remarks.append(
                f"{where}, row {rows[wild[0]]}: {numbers[wild[0]]:.15g} in the column {column.name!r} lies "
                f"far beyond the rest{others}. If it stands for a missing value, empty the cell."
            )
    return remarks


def wild_places(numbers: Array) -> list[int]:
    """Return the places of the numbers that lie far beyond the rest, the wildest first."""
    is_known = np.isfinite(numbers)
    if is_known.sum() < _FEW:
        return []
    distances = np.where(is_known, abs(numbers - np.median(numbers[is_known])), 0)
    usual = np.quantile(distances[is_known], 0.9, method="lower")
    places = np.flatnonzero(distances > _WILD * usual).tolist() if usual else []
    return sorted(places, key=lambda place: -distances[place])
