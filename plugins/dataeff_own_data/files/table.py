"""A table with one item to a row: a CSV file, a workbook, Parquet or JSON Lines."""

import functools
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import cattrs
import numpy as np

from dataeff_core import Array, Data, InputError
from dataeff_core.data import cached_arrays, file_stamp
from dataeff_own_data.files.class_list import ClassList, named_classes
from dataeff_own_data.files.completing import completing
from dataeff_own_data.files.delimited import text_of
from dataeff_own_data.files.finding_rows import RowFinder
from dataeff_own_data.files.formats import SUFFIXES
from dataeff_own_data.files.label_columns import (
    LabelNames,
    column_containing,
    evident_label_column,
    label_cells,
    missing_label_column,
    partly_filled,
    require_one_column,
)
from dataeff_own_data.files.label_files import LabelFile, LabelReader
from dataeff_own_data.files.overlay import with_labels
from dataeff_own_data.files.sheet import Sheet, read_sheet, require_readable
from dataeff_own_data.reading.cautions import leak_cautions, tell_once, wild_cells
from dataeff_own_data.reading.collection import Collection
from dataeff_own_data.reading.column_types import ColumnType, reader_for_table
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.holdout import content_keys
from dataeff_own_data.reading.labels import tidy, without_zero_fraction
from dataeff_own_data.reading.new_items import Items
from dataeff_own_data.reading.notation import Notation
from dataeff_own_data.reading.notations import notation_for
from dataeff_own_data.reading.readers import Reader, RowReader, TextReader, cells_of
from dataeff_own_data.reading.targets import MissingParameters, TargetName

_LONGEST_NAME = 200


def _as_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@attrs.frozen
class Table:
    """Your own table of numbers, dates, categories and texts. A row with no `label` is unlabelled.

    It is a CSV file, a workbook (`sheet` names one), Parquet or JSON Lines. `label`, `groups`, `id` and
    `guesses`, which are weak labels, name columns; `label=None` says that there is none yet. `target` says
    whether a label is a "class", a "number" or "tags". Tags are joined by `separator`, by default ";", or are
    lists, or `label` names a column of 0 and 1 for each. `types` says how columns are read, `ignore` leaves
    some out, and `text` takes these alone. `labels` are files from `dataeff suggest`, filled in. `classes` is
    a list, a dict of descriptions or a file. `no_label` lists the labels that mean none. `decimal` and
    `dayfirst` are needed only where the file leaves them open.
    """

    recorded_package: ClassVar[str] = "dataeff_files"
    sources: ClassVar[tuple[()]] = ()

    path: Path
    label: LabelNames | None = "label"
    groups: str | None = None
    ignore: tuple[str, ...] = ()
    labels: tuple[Path, ...] = ()
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    text: tuple[str, ...] = attrs.field(default=(), converter=_as_names)
    id: str | None = None
    dayfirst: bool | None = None
    no_label: tuple[str | int | float, ...] | None = None
    skip_missing: bool = False
    classes: ClassList = attrs.field(default=(), hash=False)
    guesses: str | None = None
    types: dict[str, ColumnType] = attrs.field(factory=dict, hash=False)
    target: TargetName = None
    sheet: str | None = None
    separator: str | None = None

    @staticmethod
    def opens(path: Path) -> bool:
        return path.suffix.lower() in SUFFIXES

    @staticmethod
    def read_file(path: Path, reader: Reader) -> Items:
        if not isinstance(reader, RowReader):
            raise InputError(f"{path} is a table, and the training items were not. Give a file like theirs.")
        if isinstance(reader, TextReader) and path.suffix.lower() == ".txt":
            require_readable(path)
            return reader.read(text_of(path, reader.encoding).rstrip("\n").split("\n"), str(path))
        sheet = _rows_for(reader, read_sheet(path, reader.encoding, reader.names))
        if not any(map(sheet.find, reader.names)):
            sheet.require(reader.names[0])
        items = attrs.evolve(reader.read(sheet.frame, str(path)), index=None)
        id_column = sheet.find(reader.id) if reader.id else None
        return attrs.evolve(items, names=_names_in(sheet, id_column)) if id_column else items

    def load(self) -> Data:
        with completing("table", self):
            return self._load()

    def _load(self) -> Data:
        require_readable(self.path)
        classes = named_classes(self.classes, self.encoding)
        notation = notation_for(
            self.target, separator=self.separator, classes=classes, has_guesses=bool(self.guesses)
        )
        require_one_column(self.label, notation)
        stamp = file_stamp([self.path])
        settings = attrs.asdict(
            self, filter=attrs.filters.exclude("path", "labels", "classes", "skip_missing")
        )
        key = [stamp, settings, self._may_lack_labels, attrs.asdict(notation)]
        arrays = cached_arrays("table", key, functools.partial(self._decode, notation), code=self._decode)
        notes = json.loads(arrays["notes"].tobytes())
        reader: RowReader = cattrs.structure(
            notes["reader"], TableReader if "codes" in arrays.by_name else TextReader
        )
        tell_once(stamp, notes["summary"])

        names = arrays["names"]
        notation = attrs.evolve(notation, **notes["notation"])
        label_columns = notes["label_columns"]
        if isinstance(label_columns, str):
            where = f"the column {label_columns!r} of {self.path}"
        else:
            where, label_columns = str(self.path), tuple(label_columns)
        known = notation.without_marks(np.array(notes["labels"], object), self.no_label, where).tolist()
        files = self._label_files(reader, notation, label_columns, names, known) if self.labels else []
        labels, chosen, notation = with_labels(
            known, files, notation=notation, sources={where: known}, no_label=self.no_label
        )

        cautions = []
        if isinstance(reader, TableReader):
            cautions = leak_cautions(reader, arrays["codes"], labels, notation, has_groups=bool(self.groups))
            for remark in [*wild_cells(reader, arrays["codes"], arrays["lines"], self.path.name), *cautions]:
                tell_once(stamp, remark)
        guesses = arrays.by_name.get("guesses")
        if guesses is not None:
            guesses = notation.without_marks(guesses, self.no_label, "the guesses")
        collection = Collection(
            where=str(self.path),
            names=names,
            images=np.array(notes["items"], object) if "items" in notes else arrays["items"],
            labels=labels,
            splits=np.full(len(names), "train"),
            keys=arrays["keys"],
            groups=arrays.by_name.get("groups"),
            chosen=chosen,
            classes=classes,
            guesses=guesses,
            notation=notation,
            labels_from="cells",
        )
        cells = functools.partial(self._cells, stamp, reader, label_columns, names)
        return collection.as_data(reader, self.read_file, cells=cells, cautions=tuple(cautions))

    @property
    def _may_lack_labels(self) -> bool:
        """Whether the labels come from elsewhere, so that the usual column need not be there."""
        return self.label == "label" and bool(self.labels or self.classes or self.guesses)

    def _read(self) -> Sheet:
        wanted = [name for name in (*_as_names(self.label or ()), *self.text, self.id, self.guesses) if name]
        return read_sheet(self.path, self.encoding, wanted, self.sheet)

    def _label_columns(self, sheet: Sheet, notation: Notation) -> LabelNames:
        """Return the file's column of labels, or else its columns of 0 and 1, of which there may be none."""
        if not isinstance(self.label, str) or not self.label:
            return tuple(sheet.require(name, "label") for name in self.label or ())
        column = sheet.find(self.label)
        if not column and self.label != "label":
            column = column_containing(sheet, self.label)
        if column:
            return column
        if self._may_lack_labels and notation.target.is_stratified:
            return ()
        taken = [self.groups, self.id, self.guesses, *self.text, *self.ignore, *self.types]
        candidates = partly_filled(sheet, [sheet.find(name) for name in taken if name])
        # An empty last column may be meant for the labels, so no other is then taken for them.
        ends_empty = not any(sheet.cells(str(sheet.frame.columns[-1])))
        may_infer = self.label == "label" and (self._may_lack_labels or not ends_empty)
        column = evident_label_column(sheet, candidates, notation) if may_infer else None
        if column or self._may_lack_labels:
            return column or ()
        raise missing_label_column(sheet, self.label, candidates, notation)

    def _labels_in(
        self, sheet: Sheet, columns: LabelNames, notation: Notation, *, beside_commas: bool = False
    ) -> tuple[Array, Notation]:
        if not columns:
            return np.full(len(sheet.frame), ""), notation
        cells = label_cells(sheet, columns, self.no_label)
        return notation.read(
            attrs.evolve(cells, longest_name=_LONGEST_NAME, decimal=self.decimal, beside_commas=beside_commas)
        )

    def _decode(self, notation: Notation) -> dict[str, Array]:
        """Return what is kept in the cache: arrays with an entry for each row, and `notes` in JSON."""
        sheet = self._read()
        label_columns = self._label_columns(sheet, notation)
        labels, _ = self._labels_in(sheet, label_columns, notation)
        reader, summary = self._reader(sheet, label_columns, is_labelled=labels != "")
        reader = attrs.evolve(reader, encoding=self.encoding, id=self.id)
        if isinstance(label_columns, str) and not sheet.find(str(self.label)):
            summary += f"\n  label: {label_columns!r} (label= names another)"

        # The other columns decide which rows are items, and may cast doubt on the labels' decimal mark.
        sheet = _rows_for(reader, sheet)
        if not notation.target.is_stratified:  # the sum of the labels would pass for one, also beside texts
            sheet.refuse_totals()
        labels, notation = self._labels_in(sheet, label_columns, notation, beside_commas=_has_commas(reader))
        arrays = {"names": self._names(sheet), "lines": sheet.frame.index.to_numpy()}
        if self.groups:
            arrays["groups"] = _names_in(sheet, sheet.require(self.groups, "groups"))
        if self.guesses:
            guesses = sheet.cells(sheet.require(self.guesses, "guesses"))
            arrays["guesses"] = np.array(
                [without_zero_fraction(tidy(text[:_LONGEST_NAME])) for text in guesses]
            )

        if isinstance(reader, TableReader):
            items, arrays["codes"] = reader.values_and_codes(sheet.frame, str(self.path))
        else:
            items = reader.encode(sheet.frame, str(self.path))
        arrays["keys"] = content_keys(arrays.get("codes", items))
        notes = {
            "reader": attrs.asdict(reader),
            "summary": summary,
            "labels": labels.tolist(),
            "label_columns": label_columns,
            "notation": attrs.asdict(notation),
        }
        if items.dtype.hasobject:
            notes["items"] = items.tolist()
        else:
            arrays["items"] = items
        return arrays | {"notes": np.frombuffer(json.dumps(notes).encode(), np.uint8)}

    def _reader(
        self, sheet: Sheet, label_columns: LabelNames, *, is_labelled: Array
    ) -> tuple[TableReader | TextReader, str]:
        roles = {"groups": self.groups, "id": self.id, "guesses": self.guesses}
        taken = [
            *_as_names(label_columns),
            *(sheet.require(name, role) for role, name in roles.items() if name),
        ]
        types: dict[str, ColumnType] = dict.fromkeys(self._ignored(sheet), "ignore")
        types |= {sheet.require(name, "types"): kind for name, kind in self.types.items()}
        return reader_for_table(
            sheet.frame.drop(columns=taken),
            self.path.name,
            self.decimal,
            self.dayfirst,
            text=[sheet.require(name, "text") for name in self.text],
            types={name: kind for name, kind in types.items() if name not in taken},
            is_labelled=is_labelled,
        )

    def _names(self, sheet: Sheet) -> Array:
        if not self.id:
            return np.arange(1, len(sheet.frame) + 1)
        ids = _names_in(sheet, sheet.require(self.id, "id"))
        for name, count in Counter(ids.tolist()).items():
            if count > 1 or not name:
                problem = f"{count} rows have {name!r}" if name else "some rows have none"
                raise InputError(f"In {self.path}, each row needs an {self.id!r} of its own, and {problem}.")
        return ids

    def _ignored(self, sheet: Sheet) -> list[str]:
        """Return the columns to leave out. Labels that are set aside by `label=None` are no input."""
        set_aside = None if self.label else sheet.find("label")
        ignored = [sheet.require(name, "ignore") for name in self.ignore]
        return [*ignored, set_aside] if set_aside else ignored

    def _label_files(
        self, reader: RowReader, notation: Notation, label_columns: LabelNames, names: Array, known: list[str]
    ) -> list[LabelFile]:
        sheet = _rows_for(reader, self._read())
        ignored = [*self._ignored(sheet), *(name for name, kind in self.types.items() if kind == "ignore")]
        finder = RowFinder(
            _without(sheet, label_columns),
            names.tolist(),
            known,
            id_column=sheet.require(self.id) if self.id else None,
            changeable=[sheet.require(name) for name in (*ignored, self.guesses) if name],
        )
        lists = LabelReader(
            find=finder,
            notation=notation,
            file=self.id or "item",
            parameter="id",
            label=tuple(filter(None, [label_columns, self.label or "label"])),
            no_label=self.no_label,
            decimal=self.decimal,
            beside_commas=_has_commas(reader),
            encoding=self.encoding,
            skip_missing=self.skip_missing,
            table=sheet,
        )
        files = lists.read_all(self.labels)
        if isinstance(label_columns, str) and self.label == "label" and not sheet.find("label"):
            _require_same_labels(label_columns, files)
        return files

    def _cells(
        self, stamp: str, reader: RowReader, label_columns: LabelNames, all_names: Array, names: Sequence[Any]
    ) -> list[dict[str, Any]]:
        """Return the named rows, if the file is as it was at `stamp`. Otherwise they may be other rows."""
        require_readable(self.path)
        if file_stamp([self.path]) != stamp:
            raise InputError(
                f"{self.path} has changed since it was read. Start again from the file as it is."
            )
        place_of = {name: place for place, name in enumerate(all_names.tolist())}
        sheet = _rows_for(reader, self._read())
        return cells_of(_without(sheet, label_columns).iloc[[place_of[name] for name in names]])


def _require_same_labels(column: str, files: Sequence[LabelFile]) -> None:
    """Stop unless the files bear out that a column which nobody named holds the labels.

    A user's own file then has that column. A list of dataeff's lacks it, since it copies only the inputs.
    """
    for file in files:
        if bool(file.sheet.find(column)) == file.is_from_dataeff:
            raise MissingParameters(
                f"The column {column!r} is filled in some rows only, and {file.path} leaves open what it is. "
                f'If it is an input, give label=None. If it holds labels, give label="{column}".',
                label=column,
            )


def _without(sheet: Sheet, columns: LabelNames) -> Any:
    return sheet.frame.drop(columns=list(_as_names(columns)))


def _rows_for(reader: RowReader, sheet: Sheet) -> Sheet:
    """Return the sheet with the rows that are items for this reader."""
    if isinstance(reader, TextReader):
        return sheet.for_texts()
    sheet.refuse_totals()
    return sheet


def _has_commas(reader: RowReader) -> bool:
    """Return whether some input has decimal commas."""
    return isinstance(reader, TableReader) and any(column.decimal == "," for column in reader.columns)


def _names_in(sheet: Sheet, column: str) -> Array:
    names = list(map(tidy, sheet.cells(column)))
    for row, name in zip(sheet.frame.index, names, strict=True):
        if len(name) > _LONGEST_NAME:
            raise InputError(
                f"{sheet.path}, row {row}: {column!r} holds {len(name):,} characters; "
                f"the limit is {_LONGEST_NAME}."
            )
    return np.array(names, str)
