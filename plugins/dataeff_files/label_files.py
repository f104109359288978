"""Files that give labels to items: the user's own, and those of `dataeff suggest`, filled in."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.ingest import spellings, tidy, typed_labels
from dataeff_files.pictures import SUFFIXES
from dataeff_files.sheet import read_sheet

Locate = Callable[[str], Sequence[int]]
"""The items that a cell may stand for."""


@attrs.frozen(eq=False)
class LabelFile:
    """One entry for each row. `rows` are the items' places in the dataset."""

    path: Path
    lines: list[int]
    rows: list[int]
    labels: list[str]
    groups: list[str] | None
    is_suggested: bool


@attrs.frozen
class LabelColumns:
    file: str = "item"
    label: str = "label"
    groups: str | None = None
    encoding: str = "utf-8"

    def read(self, path: Path, locate: Locate) -> LabelFile:
        sheet = read_sheet(path, self.encoding, dict.fromkeys([self.label, "label", self.file, "item"]))
        is_suggested = bool(sheet.find("item") and sheet.find("label"))
        fallback = {"file": "item", "label": "label"} if is_suggested else {}
        of_items, of_labels = (
            sheet.find(name) or sheet.require(fallback.get(parameter, name), parameter)
            for parameter, name in (("file", self.file), ("label", self.label))
        )
        lines, rows = sheet.frame.index.tolist(), []
        for line, cell in zip(lines, sheet.cells(of_items), strict=True):
            if len(found := locate(cell)) != 1:
                problem = f"fits {len(found)} images. Add its folder" if found else "is not in the dataset"
                raise InputError(f"{path}, row {line}: {cell!r} {problem}.")
            rows.append(found[0])
        of_groups = sheet.find(self.groups) if self.groups else None
        groups = list(map(tidy, sheet.cells(of_groups))) if of_groups else None
        labels = typed_labels(sheet.cells(of_labels), str(path)).tolist()
        return LabelFile(path, lines, rows, labels, groups, is_suggested)


def with_labels(sources: dict[str, list[str]], known: Sequence[str], files: Sequence[LabelFile]) -> Array:
    """The `known` labels and the files', spelled as in the first of the `sources` that has each."""
    spelled = spellings(sources | {str(file.path): file.labels for file in files})
    labels = [spelled[label] for label in known]
    for file in files:
        for line, row, label in zip(
            file.lines, file.rows, map(spelled.__getitem__, file.labels), strict=True
        ):
            if label and labels[row] not in ("", label):
                raise InputError(
                    f"{file.path}, row {line}: {label!r} is for an item that is already {labels[row]!r}. "
                    "Multi-label data is not supported: give one class for each item."
                )
            labels[row] = label or labels[row]
    return np.array(labels, str)


def by_number(rows: Sequence[int]) -> Locate:
    """For items that are numbered from 1."""

    def locate(cell: str) -> list[int]:
        number = cell.removesuffix(".0")
        return [rows[int(number) - 1]] if number.isdecimal() and 1 <= float(number) <= len(rows) else []

    return locate


def by_name(items: Sequence[str]) -> Locate:
    """For files, named with or without their folders and suffix. The closest match decides."""
    exact = {item: row for row, item in enumerate(items)}
    endings: dict[str, list[int]] = defaultdict(list)
    for row, item in enumerate(items):
        stem = posixpath.splitext(item)[0]
        # A spreadsheet turns 007 into 7.
        number = [f"#{name.lstrip('0')}"] if (name := posixpath.basename(stem)).isdecimal() else []
        for ending in (*_endings(item), *_endings(stem), *number):
            endings[ending].append(row)

    def locate(cell: str) -> list[int]:
        name = unicodedata.normalize("NFC", cell).replace("\\", "/").removeprefix("./")
        if name in exact:
            return [exact[name]]
        stem, suffix = posixpath.splitext(name)
        tries = [*_endings(name), *(_endings(stem) if suffix.lower() in SUFFIXES else [])]
        tries += [f"#{name.removesuffix('.0').lstrip('0')}"] if name else []
        for ending in tries:
            # The cell may begin above the dataset's folder, but must not name another folder inside it.
            if rows := [row for row in endings.get(ending, ()) if _agrees(items[row], name)]:
                return rows
        return []

    return locate


def _endings(path: str) -> list[str]:
    parts = path.casefold().split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _agrees(item: str, cell: str) -> bool:
    ours, theirs = (path.casefold().split("/")[-2::-1] for path in (item, cell))
    return all(a == b for a, b in zip(ours, theirs, strict=False))
