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
from dataeff_own_data.files.label_columns import LabelNames, label_cells
from dataeff_own_data.files.layout import UNLABELLED
from dataeff_own_data.files.list_format import CHECKED, LABEL_BEFORE, LabelRow
from dataeff_own_data.files.sheet import Sheet, read_sheet
from dataeff_own_data.reading.cells import cell_text, plain_text
from dataeff_own_data.reading.flags import are_flags, are_ticked
from dataeff_own_data.reading.labels import NoLabel, tidy
from dataeff_own_data.reading.notation import LabelColumn, Notation
from dataeff_own_data.reading.quantities import Decimal
from dataeff_own_data.reading.wording import counted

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
    sheet: Sheet
    notation: Notation
    """The notation of the labels, with what this file and those before it have settled."""

    @property
    def is_from_dataeff(self) -> bool:
        return _is_from_dataeff(self.sheet)


@attrs.frozen(kw_only=True)
class LabelReader:
    """Reads label files. `file` names the column of items, and `parameter` is what the dataset calls that."""

    find: Finder
    notation: Notation
    file: str = "item"
    parameter: str = ""
    label: tuple[LabelNames, ...] = ("label",)
    """The names that the column of labels may have."""
    no_label: NoLabel = None
    decimal: Decimal | None = None
    beside_commas: bool = False
    """Whether the dataset's own columns have decimal commas."""
    groups: str | None = None
    encoding: str = "utf-8"
    skip_missing: bool = False
    table: Sheet | None = None
    """The dataset's own file, if it is a table."""

    def read_all(self, paths: Iterable[Path], *, as_guesses: bool = False) -> list[LabelFile]:
        """Read these files in order. A folder stands for the lists in it."""
        files: list[LabelFile] = []
        last_change = self.table.path.stat().st_mtime if self.table else 0.0
        for path in paths:
            for sheet in self._sheets_in(path) if path.is_dir() else [self._sheet(path)]:
                saved_at = sheet.path.stat().st_mtime
                notation = files[-1].notation if files else self.notation
                if _is_from_predict(sheet) and not as_guesses:
                    sheet = _only_checked(sheet)
                files.append(self._read(sheet, notation, is_outdated=saved_at < last_change))
                last_change = max(last_change, saved_at)
        return files

    def read_guesses(self, path: Path | None, count: int) -> Array | None:
        """Return the weak label that a file gives each of `count` items, or ""."""
        if path is None:
            return None
        files = self.read_all([path], as_guesses=True)
        guesses = {row: entry.label for file in files for entry, row in file.entries}
        labels = np.array([guesses.get(row, "") for row in range(count)], str)
        return self.notation.without_marks(labels, None, str(path))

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
            if _holds_predictions(sheet) and not (_is_from_predict(sheet) and sheet.find(CHECKED)):
                notices.warning("%s holds predictions, and is not taken for labels.", path)
            else:
                sheets.append(sheet)
        return sorted(sheets, key=_is_review)

    @property
    def _label_headings(self) -> list[str]:
        return [name for names in self.label for name in ([names] if isinstance(names, str) else names)]

    def _sheet(self, path: Path) -> Sheet:
        wanted = [self.file, "item", *self._label_headings, "label"]
        # `suggest` writes UTF-8, whatever the encoding of the user's own files.
        try:
            return read_sheet(path, "utf-8", wanted)
        except InputError:
            return read_sheet(path, self.encoding, wanted)

    def _read(self, sheet: Sheet, notation: Notation, is_outdated: bool) -> LabelFile:
        entries, notation = self._entries(sheet, notation, is_outdated)
        emptied = [entry for entry in entries if entry.label_before and not entry.label]
        if emptied:
            remark = f"{sheet.path}, row {emptied[0].line}: an emptied cell leaves the label as it was."
            notices.warning("%s%s", remark, notation.advice_on_empty)
        entries = [entry for entry in entries if entry.label or entry.group]
        found = list(zip(entries, self.find(entries), strict=True))
        for entry, rows in found:
            if len(rows) > 1:
                advice = "rows. Keep all of the list's columns" if self.table else "images. Add its folder"
                raise InputError(f"{sheet.path}, row {entry.line}: {entry} fits {len(rows)} {advice}.")
        missing = [entry for entry, rows in found if not rows]
        if missing:
            n_rows = counted(len(entries), "row")
            verb = "names" if len(missing) == 1 else "name"
            problem = (
                f"{sheet.path}, row {missing[0].line}: {missing[0]} is not in the dataset, or has changed. "
                f"In all, {len(missing)} of its {n_rows} with a label {verb} no item"
            )
            if not self.skip_missing:
                raise InputError(f"{problem}. Mend them, or go on without them by skip_missing=True.")
            notices.warning("%s. Such rows are left out.", problem)
        return LabelFile(
            path=sheet.path,
            entries=[(entry, rows[0]) for entry, rows in found if rows],
            is_list=bool(sheet.find("item") and (sheet.find("label") or sheet.find("chosen_by"))),
            has_groups=bool(self.groups and sheet.find(self.groups)),
            says_how_chosen=bool(sheet.find("chosen_by")),
            sheet=sheet,
            notation=notation,
        )

    def _entries(
        self, sheet: Sheet, notation: Notation, is_outdated: bool
    ) -> tuple[list[LabelRow], Notation]:
        """Return the file's rows. Of a list from `review`, only those count that the user has changed."""

        def column(name: str | None, default: str = "") -> list[str]:
            found = sheet.find(name) if name else None
            return list(map(tidy, sheet.cells(found))) if found else [default] * len(sheet.frame)

        lines = sheet.frame.index.tolist()
        item_column = self._item_column(sheet)
        items = sheet.cells(item_column) if item_column else column(None)
        labels, labels_before, notation = self._labels(sheet, item_column, notation)
        # A list of dataeff's that does not say how its items were chosen may not be a random sample.
        choosers = column("chosen_by", "" if _is_review(sheet) or _holds_predictions(sheet) else "random")
        groups, guesses = column(self.groups), column("guess")
        # Until the column label_before came, a review did not note the labels that it found.
        is_first_format = _is_review(sheet) and not sheet.find(LABEL_BEFORE)
        if is_first_format and is_as_written(sheet.path):
            return [], notation
        headings = [plain_text(heading) for heading in sheet.frame]
        entries = [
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
            if not labels_before[place] or not notation.are_same(labels[place], labels_before[place])
        ]
        return entries, notation

    def _item_column(self, sheet: Sheet) -> str | None:
        """Return the column that names the items. Rows of a table can also be found by their cells alone."""
        column = sheet.find(self.file) or sheet.find("item")
        shared = {name for name in sheet.frame if self.table and self.table.find(str(name))}
        if column or shared.difference(map(sheet.find, self._label_headings)):
            return column
        return sheet.require(self.file, self.parameter)

    def _labels(
        self, sheet: Sheet, item_column: str | None, notation: Notation
    ) -> tuple[list[str], list[str], Notation]:
        """Return each row's label, the one that `review` found there, and the notation after them."""
        written_mark = _mark_of(sheet)
        typed = attrs.evolve(
            self._label_cells(sheet, item_column),
            likely_decimal="," if written_mark == "," else self.decimal,
            beside_commas=self.beside_commas,
            beside_points=written_mark == ".",
        )
        before_column = sheet.find(LABEL_BEFORE)
        if not before_column:
            labels, notation = notation.read(typed)
            return labels.tolist(), [""] * len(labels), notation

        # A cell that is still as dataeff wrote it says nothing about how the user writes.
        written = label_cells(sheet, before_column, self.no_label)
        is_untouched = [
            cell_text(new) == cell_text(old) for new, old in zip(typed.cells, written.cells, strict=True)
        ]
        touched = [
            "" if untouched else cell for cell, untouched in zip(typed.cells, is_untouched, strict=True)
        ]
        labels_before = notation.read_written(written)
        labels, notation = notation.read(attrs.evolve(typed, cells=touched))
        return np.where(is_untouched, labels_before, labels).tolist(), labels_before.tolist(), notation

    def _label_cells(self, sheet: Sheet, item_column: str | None) -> LabelColumn:
        own_column = sheet.find("label") if sheet.find("item") else None
        if own_column and sheet.find(LABEL_BEFORE):  # in a review, another column of labels is only a copy
            return label_cells(sheet, own_column, self.no_label)
        named = self._named_cells(sheet)
        if own_column and named and sheet.find("chosen_by"):  # the user may fill in either
            own = label_cells(sheet, own_column, self.no_label).cells
            cells = [
                cell if cell_text(cell).strip() else other
                for cell, other in zip(own, named.cells, strict=True)
            ]
            return attrs.evolve(named, cells=cells)
        if named:
            return named
        if own_column:
            return label_cells(sheet, own_column, self.no_label)
        others = [
            str(name) for name in sheet.frame if name not in (item_column, sheet.find(self.groups or ""))
        ]
        may_be_flags = len(others) > 1 and self.notation.takes_flags and isinstance(self.label[0], str)
        if may_be_flags and are_flags(sheet.frame[others].to_numpy()):
            return self._flagged(sheet, others)
        raise sheet.lacks(next(name for name in self._label_headings if not sheet.find(name)), "label")

    def _named_cells(self, sheet: Sheet) -> LabelColumn | None:
        """Return the cells of the columns that the dataset names as its labels, if the file has them."""
        for names in self.label:
            if isinstance(names, str) and sheet.find(names):
                return label_cells(sheet, sheet.require(names), self.no_label)
            if not isinstance(names, str) and all(map(sheet.find, names)):
                return label_cells(sheet, tuple(map(sheet.require, names)), self.no_label)
        return None

    def _flagged(self, sheet: Sheet, columns: Sequence[str]) -> LabelColumn:
        """Read a column of 0 and 1 for each class or tag. Roboflow adds one that marks unlabelled images."""
        names = tuple(name for name in columns if not UNLABELLED.fullmatch(name))
        column = label_cells(sheet, names, self.no_label)
        is_unlabelled = (
            sheet.frame[[name for name in columns if name not in names]].isin([1, "1"]).any(axis=1)
        )
        cells = [
            "" if unlabelled else cell for cell, unlabelled in zip(column.cells, is_unlabelled, strict=True)
        ]
        return attrs.evolve(column, cells=cells)


def _only_checked(sheet: Sheet) -> Sheet:
    """Return the predictions that a person has checked.

    The others echo the labels that their model learned from, and so give those away when they are held out.
    """
    column = sheet.find(CHECKED)
    if not column:
        raise InputError(
            f"{sheet.path} holds predictions. As labels, they would make scores too high and intervals too "
            f"narrow. Add a column {CHECKED!r}, with an x in each row that you have checked or corrected."
        )
    is_checked = are_ticked(sheet.frame[column].to_numpy(), column, str(sheet.path), sheet.frame.index)
    return attrs.evolve(sheet, frame=sheet.frame[is_checked])


def _mark_of(sheet: Sheet) -> Decimal | None:
    """Return the decimal mark in the numbers that dataeff wrote. A spreadsheet may have made it a comma."""
    names = ("low", "high") if _is_from_predict(sheet) else ("guess", LABEL_BEFORE)
    cells = [cell for column in filter(None, map(sheet.find, names)) for cell in sheet.cells(column)]
    if sheet.frame.attrs["separator"] != "," and any(re.fullmatch(r"-?\d+,\d+", cell) for cell in cells):
        return ","
    return "." if any(re.fullmatch(r"-?\d+\.\d+", cell) for cell in cells) else None


def _is_from_dataeff(sheet: Sheet) -> bool:
    return bool(sheet.find("chosen_by") or sheet.find(LABEL_BEFORE)) or _is_from_predict(sheet)


def _is_review(sheet: Sheet) -> bool:
    return bool(sheet.find("item") and sheet.find("guess") and not sheet.find("chosen_by"))


def _is_from_predict(sheet: Sheet) -> bool:
    return all(map(sheet.find, ("item", "label", "unfamiliar")))


def _holds_predictions(sheet: Sheet) -> bool:
    """Return whether these seem to be some model's answers, by `predict` or by another tool."""
    has_confidence = sheet.frame.columns[2:3].isin(["confidence", "low"]).any()
    return _is_from_predict(sheet) or bool(sheet.find("item") and sheet.find("label") and has_confidence)
