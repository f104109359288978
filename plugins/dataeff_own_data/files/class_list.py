"""The classes or tags that a user names: in a list, or with descriptions in a dict or a file."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dataeff_own_data.files.delimited import text_of
from dataeff_own_data.files.sheet import read_sheet, require_readable
from dataeff_own_data.reading.class_labels import array_labels
from dataeff_own_data.reading.labels import spellings, tidy, without_zero_fraction

ClassList = Path | tuple[str | int, ...] | dict[str, str]
"""A dataset's parameter `classes`."""


def named_classes(
    given: str | Path | Iterable[Any] | Mapping[Any, str], encoding: str = "utf-8"
) -> dict[str, str]:
    """Return each class with its description, or with "".

    A table has `label`, and maybe `description`. A .txt file may instead have one name on each line.
    """
    if isinstance(given, str | Path):
        given = _lines_of_names(Path(given), encoding) or given
    if isinstance(given, str | Path):
        sheet = read_sheet(Path(given), encoding, ["label"])
        names = [without_zero_fraction(name) for name in sheet.cells(sheet.require("label"))]
        column = sheet.find("description")
        descriptions = sheet.cells(column) if column else [""] * len(names)
    else:
        values = list(given)
        names = array_labels(values, len(values), "classes", takes_fractions=True).tolist()
        descriptions = list(given.values()) if isinstance(given, Mapping) else [""] * len(names)
    spelled = spellings({"classes": names})
    return {spelled[name]: tidy(text) for name, text in zip(names, descriptions, strict=True) if name}


def _lines_of_names(path: Path, encoding: str) -> list[str]:
    """Return the lines of a .txt file, or none if it is a table with the heading `label`."""
    if path.suffix.lower() != ".txt":
        return []
    require_readable(path)
    lines = text_of(path, encoding).strip().splitlines()
    headings = [cell.strip('" ').casefold() for line in lines[:1] for cell in re.split(r"[,;|\t]", line)]
    return [] if "label" in headings else [without_zero_fraction(tidy(line)) for line in lines]
