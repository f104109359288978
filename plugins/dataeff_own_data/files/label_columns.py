"""Finds the columns of a table that hold its labels, and takes their cells."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import attrs

from dataeff_core import InputError
from dataeff_core.base import literal
from dataeff_own_data.files.sheet import Sheet, unguarded
from dataeff_own_data.reading.cells import Cell, Cells, plain_text
from dataeff_own_data.reading.flags import are_flags, flags_as_lists
from dataeff_own_data.reading.labels import NoLabel
from dataeff_own_data.reading.notation import LabelColumn, Notation
from dataeff_own_data.reading.targets import MissingParameters

LabelNames = str | tuple[str, ...]
"""A dataset's parameter `label`: one column, or a column of 0 and 1 for each tag."""
_PRODIGY_ANSWERS = {"accept", "reject", "ignore"}
_MOST_FILLED = 0.9
"""A column that is filled further is more likely an input with some gaps than one of labels."""


def require_one_column(label: LabelNames | None, notation: Notation) -> None:
    """Refuse several columns for a kind of label that stands in one."""
    if label and not isinstance(label, str) and not notation.takes_flags:
        raise InputError(f"A {notation.noun} stands in one column. Name it, as in label={literal(label[0])}.")


def label_cells(sheet: Sheet, columns: LabelNames, no_label: NoLabel) -> LabelColumn:
    """Return the labels' cells. Columns of 0 and 1 become one column of lists."""
    where, rows = str(sheet.path), sheet.frame.index.tolist()
    separator = sheet.frame.attrs["separator"]
    column = LabelColumn(cells=(), where=where, rows=rows, no_label=no_label, cell_separator=separator)
    if not isinstance(columns, str):
        lists = flags_as_lists(sheet.frame[list(columns)].to_numpy(), columns, where, rows)
        return attrs.evolve(column, cells=lists, flagged=columns)
    cells = [unguarded(cell) if isinstance(cell, str) else cell for cell in sheet.frame[columns].tolist()]
    return attrs.evolve(column, cells=_only_accepted(sheet, columns, cells), name=columns)


def _only_accepted(sheet: Sheet, column: str, cells: list[Cell]) -> list[Cell]:
    """Empty the cells of the items that were skipped in Prodigy, which look like items without tags."""
    answers = sheet.cells("answer") if column == "accept" and "answer" in sheet.frame else []
    if not answers or not set(answers) - {""} <= _PRODIGY_ANSWERS:
        return cells
    return [cell if answer == "accept" else "" for cell, answer in zip(cells, answers, strict=True)]


def column_containing(sheet: Sheet, name: str) -> str | None:
    """Return the only column whose heading has these words, as "Strength (MPa)" has "strength"."""
    columns = [str(column) for column in sheet.frame if _words(name) in _words(str(column))]
    return columns[0] if len(columns) == 1 and name.strip() else None


def _words(heading: str) -> str:
    words = re.findall(r"[^\W_]+", plain_text(heading))
    return f" {' '.join(words)} "


def partly_filled(sheet: Sheet, taken: Collection[str | None]) -> dict[str, Cells]:
    """Return the columns that are filled in some rows only, as one of labels is, the emptiest first."""
    table = {str(name): Cells.of(sheet.frame[name]) for name in sheet.frame if name not in taken}
    names = [name for name, cells in table.items() if 0 < cells.is_filled.mean() < 1]
    return {name: table[name] for name in sorted(names, key=lambda name: table[name].is_filled.sum())}


def evident_label_column(sheet: Sheet, candidates: Mapping[str, Cells], notation: Notation) -> str | None:
    """Return the only one of these partly filled columns that can be meant as the labels, if there is one.

    An input may have some gaps too, so it must be mostly empty, or else the last column.
    """
    fitting = [name for name, cells in candidates.items() if notation.fits(cells)]
    mostly_empty = [name for name in fitting if candidates[name].is_filled.mean() <= 0.5]
    names = mostly_empty or [name for name in fitting if name == sheet.frame.columns[-1]]
    return names[0] if len(names) == 1 else None


def missing_label_column(
    sheet: Sheet, name: str, candidates: Mapping[str, Cells], notation: Notation
) -> InputError:
    """Return the error for a column of labels that is not there, with the likeliest of the candidates."""
    error = sheet.lacks(name, "label=None if there are no labels yet, or label")
    likely = [column for column, cells in candidates.items() if cells.is_filled.mean() <= _MOST_FILLED]
    if not likely:
        return error
    flagged = [
        column for column in sheet.frame if column in likely and are_flags(sheet.frame[[column]].to_numpy())
    ]
    if len(flagged) > 1 and notation.takes_flags:
        parameters: dict[str, Any] = {"label": flagged, "target": "tags"}
    else:
        column = next((column for column in likely if notation.fits(candidates[column])), likely[0])
        parameters = {"label": column, **_further_parameters(sheet, column, notation)}
    words = ", ".join(f"{key}={literal(value)}" for key, value in parameters.items())
    return MissingParameters(
        f"{error}\nIf the labels are what only some rows have, give {words}.", **parameters
    )


def _further_parameters(sheet: Sheet, column: str, notation: Notation) -> dict[str, Any]:
    """Return what the next error would ask for, if this column were named."""
    try:
        labels, _ = notation.read(label_cells(sheet, column, None))
        notation.refuse_other_kinds(labels, "", "cells")
    except MissingParameters as error:
        return error.parameters
    except InputError:
        pass
    return {}
