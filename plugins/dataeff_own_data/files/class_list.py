"""The classes that a user names before there are labels: in a list, or in a file with descriptions."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dataeff_own_data.files.sheet import read_sheet
from dataeff_own_data.reading.labels import array_labels, spellings, tidy, without_zero_fraction

ClassList = Path | tuple[str | int, ...]
"""A dataset's parameter `classes`."""


def named_classes(
    given: str | Path | Iterable[Any] | Mapping[Any, str], encoding: str = "utf-8"
) -> dict[str, str]:
    """Return each class with its description, or with "". A file has `label`, and maybe `description`."""
    if isinstance(given, str | Path):
        sheet = read_sheet(Path(given), encoding, ["label"])
        names = [without_zero_fraction(name) for name in sheet.cells(sheet.require("label"))]
        column = sheet.find("description")
        descriptions = sheet.cells(column) if column else [""] * len(names)
    else:
        values = list(given)
        names = array_labels(values, len(values), "classes").tolist()
        descriptions = list(given.values()) if isinstance(given, Mapping) else [""] * len(names)
    spelled = spellings({"classes": names})
    return {spelled[name]: tidy(text) for name, text in zip(names, descriptions, strict=True) if name}
