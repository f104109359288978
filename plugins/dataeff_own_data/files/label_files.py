"""Files that give labels to items: the user's own, and those of `dataeff suggest`, filled in."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.data import notices
from dataeff_own_data.files.layout import UNLABELLED
from dataeff_own_data.files.pictures import SUFFIXES
from dataeff_own_data.files.sheet import Sheet, read_sheet
from dataeff_own_data.reading import (
    MULTI_LABEL,
    NoLabel,
    spellings,
    tidy,
    typed_labels,
    without_marks,
    without_zero_fraction,
)

Locate = Callable[[str], Sequence[int]]
"""Gives the items that a cell may stand for."""


@attrs.frozen(eq=False)
class LabelFile:
    """A file of labels, with one entry for each of its lines. `rows` are the items' places in the dataset."""

    path: Path
    lines: list[int]
    rows: list[int]
    labels: list[str]
    groups: list[str] | None
    chosen: list[bool]
    """Whether a selector chose the item. A list that does not say counts as chosen."""
    is_list: bool
    """Whether it has the columns of a list from `suggest` or `review`."""
    says_how_chosen: bool


@attrs.frozen
class LabelReader:
    """Reads label files. `file` names the column of items, and `parameter` is what the dataset calls that."""

    locate: Locate
    file: str = "item"
    label: str = "label"
    groups: str | None = None
    encoding: str = "utf-8"
    skip_missing: bool = False
    parameter: str = "file"

    def read_all(self, paths: Iterable[Path]) -> list[LabelFile]:
        """Read these files in order. A folder stands for the lists in it."""
        each = (self._sheets_in(path) if path.is_dir() else [self._sheet(path)] for path in paths)
        return [self._read(sheet) for sheets in each for sheet in sheets]

    def read_guesses(self, path: Path | None, count: int) -> Array | None:
        """Return the weak label that a file gives each of `count` items, or ""."""
        if path is None:
            return None
        guesses = [""] * count
        for file in self.read_all([path]):
            for row, label in zip(file.rows, file.labels, strict=True):
                guesses[row] = label
        return np.array(guesses, str)

    def _sheets_in(self, folder: Path) -> list[Sheet]:
        """Return its lists by name, round2 before round10, and those of `review` last, since they correct."""
        paths = [
            p for p in folder.iterdir() if p.suffix.lower() in (".csv", ".tsv") and p.name[0] not in ".~"
        ]
        paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()))
        sheets = []
        for sheet in map(self._sheet, paths):
            if (
                sheet.find("item")
                and sheet.find("label")
                and sheet.frame.columns[2:3].isin(["confidence", "unfamiliar"]).any()
            ):
                notices.warning("%s holds predictions, and is not taken for labels.", sheet.path)
            else:
                sheets.append(sheet)
        return sorted(sheets, key=lambda sheet: bool(sheet.find("guess") and not sheet.find("chosen_by")))

    def _sheet(self, path: Path) -> Sheet:
        wanted = dict.fromkeys([self.file, "item", self.label, "label"])
        # `suggest` writes UTF-8, whatever the encoding of the user's own files.
        try:
            return read_sheet(path, "utf-8", wanted, self.parameter)
        except InputError:
            return read_sheet(path, self.encoding, wanted, self.parameter)

    def _read(self, sheet: Sheet) -> LabelFile:
        is_list = bool(sheet.find("item") and (sheet.find("label") or sheet.find("chosen_by")))
        of_items = sheet.find(self.file) or sheet.find("item") or sheet.require(self.file, self.parameter)
        found = list(map(self.locate, cells := sheet.cells(of_items)))
        for line, cell, rows in zip(sheet.frame.index, cells, found, strict=True):
            if len(rows) > 1:
                raise InputError(
                    f"{sheet.path}, row {line}: {cell!r} fits {len(rows)} images. Add its folder."
                )
        if missing := [place for place, rows in enumerate(found) if not rows]:
            problem = (
                f"{sheet.path}, row {sheet.frame.index[missing[0]]}: {cells[missing[0]]!r} is not in the "
                f"dataset. In all, {len(missing)} of its {len(found)} rows name no item"
            )
            if not self.skip_missing:
                raise InputError(f"{problem}. Mend them, or go on without them by skip_missing=True.")
            notices.warning("%s, and are left out.", problem)
            sheet = attrs.evolve(sheet, frame=sheet.frame[list(map(bool, found))])
        of_groups, of_choosers = sheet.find(self.groups) if self.groups else None, sheet.find("chosen_by")
        choosers = (
            sheet.cells(of_choosers) if of_choosers else ["" if is_list else "random"] * len(sheet.frame)
        )
        return LabelFile(
            sheet.path,
            sheet.frame.index.tolist(),
            [rows[0] for rows in found if rows],
            self._labels(sheet, of_items, is_list),
            list(map(tidy, sheet.cells(of_groups))) if of_groups else None,
            [chooser.casefold() != "random" for chooser in choosers],
            is_list,
            bool(of_choosers),
        )

    def _labels(self, sheet: Sheet, of_items: str, is_list: bool) -> list[str]:
        lines = sheet.frame.index.tolist()
        if not (column := sheet.find(self.label) or (is_list and sheet.find("label"))):
            flags = sheet.frame.drop(columns=[of_items, *filter(None, [sheet.find(self.groups or of_items)])])
            flags = flags.map(lambda cell: without_zero_fraction(cell.strip()))
            if flags.shape[1] > 1 and flags.isin(["0", "1"]).all(axis=None):  # as Roboflow exports them
                classes = flags.columns.to_numpy()
                marked = [
                    [c for c in classes[row] if not UNLABELLED.fullmatch(c)]
                    for row in flags.eq("1").to_numpy()
                ]
                for line, names in zip(lines, marked, strict=True):
                    if len(names) > 1:
                        raise InputError(
                            f"{sheet.path}, row {line} marks {' and '.join(names)}. {MULTI_LABEL}"
                        )
                return ["".join(names) for names in marked]
            column = sheet.require(self.label, "label")
        return list(typed_labels(sheet.cells(column), str(sheet.path), lines).tolist())


def with_labels(
    sources: dict[str, list[str]], known: Sequence[str], files: Sequence[LabelFile], no_label: NoLabel
) -> tuple[Array, Array]:
    """Return the `known` labels with the files' laid over them, and whether a selector chose each item.

    A class is spelled as in the first of the `sources` that has it.
    """
    classes = set(known)
    given = [without_marks(np.array(f.labels, str), no_label, str(f.path), classes).tolist() for f in files]
    spelled = spellings(sources | {str(file.path): found for file, found in zip(files, given, strict=True)})
    labels, chosen = [spelled[label] for label in known], np.zeros(len(known), bool)
    for file, found in zip(files, given, strict=True):
        first, changes = dict[int, int](), []
        for line, row, text, is_chosen in zip(file.lines, file.rows, found, file.chosen, strict=True):
            if not (label := spelled[text]):
                continue
            if first.setdefault(row, line) != line and labels[row] != label:
                raise InputError(
                    f"{file.path}: row {first[row]} gives an item the label {labels[row]!r}, and row {line} "
                    f"gives it {label!r}. Keep one. {MULTI_LABEL}"
                )
            changes += [f"row {line} turns {labels[row]!r} into {label!r}"] * (labels[row] not in ("", label))
            # A correction changes the label, and not how the item came to be labelled.
            chosen[row] |= is_chosen and (not labels[row] or file.says_how_chosen)
            labels[row] = label
        if changes:
            count = "an earlier label" if len(changes) == 1 else f"{len(changes)} earlier labels"
            notices.warning("%s replaces %s: %s.", file.path, count, ", ".join(changes[:3]))
    return np.array(labels, str), chosen


def by_key(names: Iterable[object]) -> Locate:
    """Find items by their numbers or ids, also after a spreadsheet has turned 007 into 7 or 7.0."""

    def loosely(name: str) -> str:
        return without_zero_fraction(name).lstrip("0").casefold()

    exact = {str(name): [row] for row, name in enumerate(names)}
    loose: dict[str, list[int]] = defaultdict(list)
    for name, rows in exact.items():
        loose[loosely(name)] += rows

    def locate(cell: str) -> list[int]:
        rows = exact.get(tidy(cell)) or loose.get(loosely(tidy(cell)), [])
        return rows if cell and len(rows) == 1 else []

    return locate


def by_name(items: Sequence[str]) -> Locate:
    """Find files that are named with or without their folders and suffix. The closest match decides."""
    exact = {item: row for row, item in enumerate(items)}
    endings: dict[str, list[int]] = defaultdict(list)
    for row, item in enumerate(items):
        stem = posixpath.splitext(item)[0]
        # A spreadsheet turns 007 into 7.
        number = [f"#{name.lstrip('0')}"] if (name := posixpath.basename(stem)).isdecimal() else []
        for ending in (*_endings(item), *_endings(stem), *number):
            endings[ending].append(row)

    def locate(cell: str) -> list[int]:
        return next(filter(None, map(closest, _readings(cell))), [])

    def closest(cell: str) -> list[int]:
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


def _readings(cell: str) -> list[str]:
    """Return the names that a cell may stand for, the literal one first."""
    # Label Studio exports URLs, and puts eight digits before the name of an upload.
    address = unquote(cell.split("?d=")[-1].partition("?")[0])
    uploaded = re.sub(r".*upload/(\d+/)?[0-9a-f]{8}-", "", address)
    folder, _, name = cell.rpartition("/")
    was_unlabelled = UNLABELLED.fullmatch(folder.partition("/")[0])  # and may be in its class's folder now
    return [cell, address, uploaded, *([name] if was_unlabelled else [])]


def _endings(path: str) -> list[str]:
    parts = path.casefold().replace(" ", "_").split("/")  # an upload gets underscores for its spaces
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _agrees(item: str, cell: str) -> bool:
    ours, theirs = (path.casefold().split("/")[-2::-1] for path in (item, cell))
    return all(a == b for a, b in zip(ours, theirs, strict=False))
