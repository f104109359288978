"""Finds the columns of a table that hold its labels, and takes their cells."""

import re
from collections.abc import Collection, Sequence

import attrs

from dataeff_core import InputError
from dataeff_own_data.files.sheet import Sheet, unguarded
from dataeff_own_data.reading.cells import Cell, Cells, plain_text
from dataeff_own_data.reading.class_labels import ClassNotation
from dataeff_own_data.reading.flags import flags_as_lists
from dataeff_own_data.reading.labels import NoLabel
from dataeff_own_data.reading.notation import LabelColumn, Notation
from dataeff_own_data.reading.targets import MissingParameters, refuse_measurements, refuse_tags

LabelNames = str | tuple[str, ...]
"""A dataset's parameter `label`: one column, or a column of 0 and 1 for each tag."""
_PRODIGY_ANSWERS = {"accept", "reject", "ignore"}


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


def missing_label_column(
    sheet: Sheet, name: str, candidates: Sequence[str], notation: Notation
) -> InputError:
    """Return the error for a column of labels that is not there. It proposes the first candidate."""
    error = sheet.lacks(name, "label=None if there are no labels yet, or label")
    if not candidates:
        return error
    parameters = {"label": candidates[0]}
    if notation == ClassNotation(is_stated=False):
        try:
            labels, _ = notation.read(label_cells(sheet, candidates[0], None))
            refuse_tags(labels, "")
            refuse_measurements(labels, "")
        except MissingParameters as further:
            parameters |= further.parameters
    words = ", ".join(f'{key}="{value}"' for key, value in parameters.items())
    advice = (
        f"The column {candidates[0]!r} is filled in some rows only. If it holds the labels, give {words}."
    )
    return MissingParameters(f"{error}\n{advice}", **parameters)
