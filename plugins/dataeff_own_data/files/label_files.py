"""Files that give labels to items: the user's own, and the lists of `suggest` and `review`, filled in."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.data import notices
from dataeff_core.store import is_as_written
from dataeff_own_data.files.formats import SUFFIXES
from dataeff_own_data.files.layout import UNLABELLED
from dataeff_own_data.files.list_format import LABEL_BEFORE, LabelRow
from dataeff_own_data.files.sheet import Sheet, read_sheet
from dataeff_own_data.reading.cells import plain_text
from dataeff_own_data.reading.labels import NoLabel, folded, spellings, tidy, typed_labels, without_marks
from dataeff_own_data.reading.targets import MULTI_LABEL

Finder = Callable[[Sequence[LabelRow]], list[list[int]]]
"""Gives the places of the items that each entry of a file may stand for."""


@attrs.frozen(eq=False, kw_only=True)
class LabelFile:
    """The entries of a file of labels that say something, each with the place of its item in the dataset."""

    path: Path
    entries: list[tuple[LabelRow, int]]
    is_list: bool
    """Whether it names its items as the lists of dataeff do."""
    has_groups: bool
    says_how_chosen: bool


@attrs.frozen(kw_only=True)
class LabelReader:
    """Reads label files. `file` names the column of items, and `parameter` is what the dataset calls that."""

    find: Finder
    file: str = "item"
    parameter: str = ""
    label: str = "label"
    groups: str | None = None
    encoding: str = "utf-8"
    skip_missing: bool = False
    table: Sheet | None = None
    """The dataset's own file, if it is a table."""

    def read_all(self, paths: Iterable[Path]) -> list[LabelFile]:
        """Read these files in order. A folder stands for the lists in it."""
        files = []
        last_change = self.table.path.stat().st_mtime if self.table else 0.0
        for path in paths:
            for sheet in self._sheets_in(path) if path.is_dir() else [self._sheet(path)]:
                saved_at = sheet.path.stat().st_mtime
                files.append(self._read(sheet, is_outdated=saved_at < last_change))
                last_change = max(last_change, saved_at)
        return files

    def read_guesses(self, path: Path | None, count: int) -> Array | None:
        """Return the weak label that a file gives each of `count` items, or ""."""
        if path is None:
            return None
        guesses = {row: entry.label for file in self.read_all([path]) for entry, row in file.entries}
        return without_marks(np.array([guesses.get(row, "") for row in range(count)], str), None, str(path))

    def _sheets_in(self, folder: Path) -> list[Sheet]:
        """Return its lists by name, round2 before round10, and those of `review` last, since they correct."""
        paths = [
            path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] not in ".~"
        ]
        paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()))
        sheets = []
        for path in paths:
            if path.suffix.lower() in (".txt", ".json"):
                notices.warning("%s is not taken for labels, unless labels= names it.", path)
                continue
            sheet = self._sheet(path)
            if _holds_predictions(sheet):
                notices.warning("%s holds predictions, and is not taken for labels.", path)
            else:
                sheets.append(sheet)
        return sorted(sheets, key=_is_review)

    def _sheet(self, path: Path) -> Sheet:
        wanted = [self.file, "item", self.label, "label"]
        # `suggest` writes UTF-8, whatever the encoding of the user's own files.
        try:
            return read_sheet(path, "utf-8", wanted)
        except InputError:
            return read_sheet(path, self.encoding, wanted)

    def _read(self, sheet: Sheet, is_outdated: bool) -> LabelFile:
        entries = [entry for entry in self._entries(sheet, is_outdated) if entry.label or entry.group]
        found = list(zip(entries, self.find(entries), strict=True))
        for entry, rows in found:
            if len(rows) > 1:
                advice = "rows. Keep all of the list's columns" if self.table else "images. Add its folder"
                raise InputError(f"{sheet.path}, row {entry.line}: {entry} fits {len(rows)} {advice}.")
        missing = [entry for entry, rows in found if not rows]
        if missing:
            problem = (
                f"{sheet.path}, row {missing[0].line}: {missing[0]} is not in the dataset, or has changed. "
                f"In all, {len(missing)} of its {len(entries)} rows with a label name no item"
            )
            if not self.skip_missing:
                raise InputError(f"{problem}. Mend them, or go on without them by skip_missing=True.")
            notices.warning("%s, and are left out.", problem)
        return LabelFile(
            path=sheet.path,
            entries=[(entry, rows[0]) for entry, rows in found if rows],
            is_list=bool(sheet.find("item") and (sheet.find("label") or sheet.find("chosen_by"))),
            has_groups=bool(self.groups and sheet.find(self.groups)),
            says_how_chosen=bool(sheet.find("chosen_by")),
        )

    def _entries(self, sheet: Sheet, is_outdated: bool) -> list[LabelRow]:
        """Return the file's rows. Of a list from `review`, only those count that the user has changed."""

        def column(name: str | None, default: str = "") -> list[str]:
            found = sheet.find(name) if name else None
            return list(map(tidy, sheet.cells(found))) if found else [default] * len(sheet.frame)

        lines = sheet.frame.index.tolist()
        item_column = self._item_column(sheet)
        items = sheet.cells(item_column) if item_column else column(None)
        labels = self._labels(sheet, item_column)
        labels_before = typed_labels(column(LABEL_BEFORE), str(sheet.path), lines).tolist()
        # A list of dataeff's that does not say how its items were chosen may not be a random sample.
        choosers = column("chosen_by", "" if _is_review(sheet) or _holds_predictions(sheet) else "random")
        groups, guesses = column(self.groups), column("guess")
        # Until the column label_before came, a review did not note the labels that it found.
        is_first_format = _is_review(sheet) and not sheet.find(LABEL_BEFORE)
        if is_first_format and is_as_written(sheet.path):
            return []
        headings = [plain_text(heading) for heading in sheet.frame]
        return [
            LabelRow(
                line=lines[place],
                item=items[place],
                label=labels[place],
                label_before=labels_before[place],
                group=groups[place],
                is_chosen=choosers[place].casefold() != "random",
                may_be_stale=is_first_format and is_outdated and labels[place] != guesses[place],
                cells=dict(zip(headings, cells, strict=True)),
            )
            for place, cells in enumerate(sheet.frame.to_numpy().tolist())
            if not labels_before[place] or folded(labels[place]) != folded(labels_before[place])
        ]

    def _item_column(self, sheet: Sheet) -> str | None:
        """Return the column that names the items. Rows of a table can also be found by their cells alone."""
        column = sheet.find(self.file) or sheet.find("item")
        shared = {name for name in sheet.frame if self.table and self.table.find(str(name))}
        if column or shared - {sheet.find(self.label)}:
            return column
        return sheet.require(self.file, self.parameter)

    def _labels(self, sheet: Sheet, item_column: str | None) -> list[str]:
        column = sheet.find(self.label)
        if not column and sheet.find("item"):
            column = sheet.find("label")
        if not column:
            others = [
                name for name in sheet.frame if name not in (item_column, sheet.find(self.groups or ""))
            ]
            flags = {
                str(name): [cell.removesuffix(".0") for cell in sheet.cells(str(name))] for name in others
            }
            if len(flags) > 1 and all(set(cells) <= {"0", "1"} for cells in flags.values()):
                return _flagged_classes(sheet, flags)
        cells = sheet.cells(column or sheet.require(self.label, "label"))
        return list(typed_labels(cells, str(sheet.path), sheet.frame.index.tolist()).tolist())


def _flagged_classes(sheet: Sheet, flags: dict[str, list[str]]) -> list[str]:
    """Read labels from a column of 0 and 1 for each class, as Roboflow exports them."""
    labels = []
    for place, line in enumerate(sheet.frame.index):
        marked = [name for name in flags if flags[name][place] == "1" and not UNLABELLED.fullmatch(name)]
        if len(marked) > 1:
            raise InputError(f"{sheet.path}, row {line} marks {' and '.join(marked)}. {MULTI_LABEL}")
        labels.append("".join(marked))
    return labels


def _is_review(sheet: Sheet) -> bool:
    return bool(sheet.find("item") and sheet.find("guess") and not sheet.find("chosen_by"))


def _holds_predictions(sheet: Sheet) -> bool:
    has_confidence = sheet.frame.columns[2:3].isin(["confidence"]).any()
    return bool(sheet.find("item") and sheet.find("label") and (has_confidence or sheet.find("unfamiliar")))


def with_labels(
    sources: dict[str, list[str]], known: Sequence[str], files: Sequence[LabelFile], no_label: NoLabel
) -> tuple[Array, Array]:
    """Return the `known` labels with the files' laid over them, and whether a selector chose each item.

    A class is spelled as in the first of the `sources` that has it.
    """
    given = []
    for file in files:
        typed = np.array([entry.label for entry, _ in file.entries], str)
        given.append(without_marks(typed, no_label, str(file.path), classes=set(known)).tolist())
    spelled = spellings(sources | {str(file.path): names for file, names in zip(files, given, strict=True)})
    labels = [spelled[label] for label in known]
    chosen = np.zeros(len(known), bool)
    for file, names in zip(files, given, strict=True):
        _apply(file, [spelled[name] for name in names], labels, chosen)
    return np.array(labels, str), chosen


def _apply(file: LabelFile, new_labels: Sequence[str], labels: list[str], chosen: Array) -> None:
    """Write a file's labels into `labels` and `chosen`."""
    first_line: dict[int, int] = {}
    changes = []
    for (entry, row), label in zip(file.entries, new_labels, strict=True):
        if not label:
            continue
        first_line.setdefault(row, entry.line)
        if labels[row] not in ("", label):
            if first_line[row] != entry.line:
                raise InputError(
                    f"{file.path}: row {first_line[row]} gives an item the label {labels[row]!r}, and row "
                    f"{entry.line} gives it {label!r}. Keep one. {MULTI_LABEL}"
                )
            if entry.may_be_stale:
                raise InputError(
                    f"{file.path}, row {entry.line} gives {entry} the label {label!r}, and a newer file "
                    f"gives it {labels[row]!r}. Delete that row if it is outdated, or save the list again."
                )
            changes.append(f"row {entry.line} turns {labels[row]!r} into {label!r}")
        # A correction changes the label, and not how the item came to be labelled.
        if entry.is_chosen and (not labels[row] or file.says_how_chosen):
            chosen[row] = True
        labels[row] = label
    if changes:
        count = "an earlier label" if len(changes) == 1 else f"{len(changes)} earlier labels"
        notices.warning("%s replaces %s: %s.", file.path, count, ", ".join(changes[:3]))
