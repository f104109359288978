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
from dataeff_own_data.files.delimited import text_of
from dataeff_own_data.files.finding_rows import RowFinder
from dataeff_own_data.files.formats import SUFFIXES
from dataeff_own_data.files.label_files import LabelFile, LabelReader, with_labels
from dataeff_own_data.files.sheet import Sheet, read_sheet, require_readable
from dataeff_own_data.reading.cautions import leak_cautions, tell_once, wild_cells
from dataeff_own_data.reading.collection import Collection
from dataeff_own_data.reading.column_types import ColumnType, reader_for_table
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.holdout import content_keys
from dataeff_own_data.reading.labels import tidy, typed_labels, without_marks, without_zero_fraction
from dataeff_own_data.reading.new_items import Items
from dataeff_own_data.reading.readers import Reader, RowReader, TextReader, cells_of
from dataeff_own_data.reading.targets import Target

_LONGEST_NAME = 200


def _as_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@attrs.frozen
class Table:
    """Your own table of numbers, dates, categories and texts. A row with no `label` is unlabelled.

    It is a CSV file, a workbook (`sheet` names one), Parquet or JSON Lines. `label`, `groups`, `id` and
    `guesses`, which are weak labels, name columns; `label=None` says that there is none yet. `types` says how
    columns are read, `ignore` leaves some out, and `text` takes these alone. `labels` are files from
    `dataeff suggest`, filled in. `classes` is a list or a file of them. `no_label` lists the labels that mean
    none. `target`, `decimal` and `dayfirst` are needed only where the file leaves them open.
    """

    recorded_package: ClassVar[str] = "dataeff_files"
    sources: ClassVar[tuple[()]] = ()

    path: Path
    label: str | None = "label"
    groups: str | None = None
    ignore: tuple[str, ...] = ()
    labels: tuple[Path, ...] = ()
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    text: tuple[str, ...] = attrs.field(default=(), converter=_as_names)
    id: str | None = None
    dayfirst: bool | None = None
    no_label: tuple[str | int, ...] | None = None
    skip_missing: bool = False
    classes: ClassList = ()
    guesses: str | None = None
    types: dict[str, ColumnType] = attrs.field(factory=dict, hash=False)
    target: Target = None
    sheet: str | None = None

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
        require_readable(self.path)
        stamp = file_stamp([self.path])
        settings = attrs.asdict(
            self, filter=attrs.filters.exclude("path", "labels", "classes", "skip_missing")
        )
        key = [stamp, settings, self._may_lack_labels]
        arrays = cached_arrays("table", key, self._decode)
        notes = json.loads(arrays["notes"].tobytes())
        reader: RowReader = cattrs.structure(
            notes["reader"], TableReader if "codes" in arrays.by_name else TextReader
        )
        tell_once(stamp, notes["summary"])

        names = arrays["names"]
        where = f"the column {self.label!r} of {self.path}"
        known = without_marks(arrays["labels"], self.no_label, where).tolist()
        files = self._label_files(reader, names, known) if self.labels else []
        labels, chosen = with_labels({where: known}, known, files, self.no_label)

        cautions = []
        if isinstance(reader, TableReader):
            cautions = leak_cautions(reader, arrays["codes"], labels, has_groups=bool(self.groups))
            for remark in [*wild_cells(reader, arrays["codes"], arrays["lines"], self.path.name), *cautions]:
                tell_once(stamp, remark)
        guesses = arrays.by_name.get("guesses")
        collection = Collection(
            where=str(self.path),
            names=names,
            images=np.array(notes["items"], object) if "items" in notes else arrays["items"],
            labels=labels,
            splits=np.full(len(names), "train"),
            keys=arrays["keys"],
            groups=arrays.by_name.get("groups"),
            chosen=chosen,
            classes=named_classes(self.classes, self.encoding),
            guesses=None if guesses is None else without_marks(guesses, self.no_label, "the guesses"),
            target=self.target,
            may_be_measured=True,
        )
        cells = functools.partial(self._cells, stamp, reader, names)
        return collection.as_data(reader, self.read_file, cells=cells, cautions=tuple(cautions))

    @property
    def _may_lack_labels(self) -> bool:
        """Whether the labels come from elsewhere, so that the usual column need not be there."""
        return self.label == "label" and bool(self.labels or self.classes or self.guesses)

    def _read(self) -> Sheet:
        wanted = [name for name in (self.label, *self.text, self.id, self.guesses) if name]
        return read_sheet(self.path, self.encoding, wanted, self.sheet)

    def _label_column(self, sheet: Sheet) -> str | None:
        if not self.label or (self._may_lack_labels and not sheet.find(self.label)):
            return None
        return sheet.require(self.label, "label=None if there are no labels yet, or label")

    def _labels_in(self, sheet: Sheet) -> Array:
        column = self._label_column(sheet)
        if not column:
            return np.full(len(sheet.frame), "")
        return typed_labels(_names_in(sheet, column), str(self.path), sheet.frame.index.tolist())

    def _decode(self) -> dict[str, Array]:
        """Return what is kept in the cache: arrays with an entry for each row, and `notes` in JSON."""
        sheet = self._read()
        reader, summary = self._reader(sheet)
        reader = attrs.evolve(reader, encoding=self.encoding, id=self.id)
        sheet = _rows_for(reader, sheet)
        arrays = {
            "labels": self._labels_in(sheet),
            "names": self._names(sheet),
            "lines": sheet.frame.index.to_numpy(),
        }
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
        notes = {"reader": attrs.asdict(reader), "summary": summary}
        if items.dtype.hasobject:
            notes["items"] = items.tolist()
        else:
            arrays["items"] = items
        return arrays | {"notes": np.frombuffer(json.dumps(notes).encode(), np.uint8)}

    def _reader(self, sheet: Sheet) -> tuple[TableReader | TextReader, str]:
        roles = {"groups": self.groups, "id": self.id, "guesses": self.guesses}
        taken = [
            self._label_column(sheet),
            *(sheet.require(name, role) for role, name in roles.items() if name),
        ]
        types: dict[str, ColumnType] = {sheet.require(name, "ignore"): "ignore" for name in self.ignore}
        types |= {sheet.require(name, "types"): kind for name, kind in self.types.items()}
        return reader_for_table(
            sheet.frame.drop(columns=list(filter(None, taken))),
            self.path.name,
            self.decimal,
            self.dayfirst,
            text=[sheet.require(name, "text") for name in self.text],
            types={name: kind for name, kind in types.items() if name not in taken},
            is_labelled=self._labels_in(sheet) != "",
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

    def _without_labels(self, sheet: Sheet) -> Any:
        return sheet.frame.drop(columns=self._label_column(sheet) or [])

    def _label_files(self, reader: RowReader, names: Array, known: list[str]) -> list[LabelFile]:
        sheet = _rows_for(reader, self._read())
        ignored = [*self.ignore, *(name for name, kind in self.types.items() if kind == "ignore")]
        finder = RowFinder(
            self._without_labels(sheet),
            names.tolist(),
            known,
            id_column=sheet.require(self.id) if self.id else None,
            changeable=[sheet.require(name) for name in (*ignored, self.guesses) if name],
        )
        lists = LabelReader(
            find=finder,
            file=self.id or "item",
            parameter="id",
            label=self.label or "label",
            encoding=self.encoding,
            skip_missing=self.skip_missing,
            table=sheet,
        )
        return lists.read_all(self.labels)

    def _cells(
        self, stamp: str, reader: RowReader, all_names: Array, names: Sequence[Any]
    ) -> list[dict[str, Any]]:
        """Return the named rows, if the file is as it was at `stamp`. Otherwise they may be other rows."""
        require_readable(self.path)
        if file_stamp([self.path]) != stamp:
            raise InputError(
                f"{self.path} has changed since it was read. Start again from the file as it is."
            )
        place_of = {name: place for place, name in enumerate(all_names.tolist())}
        sheet = _rows_for(reader, self._read())
        return cells_of(self._without_labels(sheet).iloc[[place_of[name] for name in names]])


def _rows_for(reader: RowReader, sheet: Sheet) -> Sheet:
    """Return the sheet with the rows that are items for this reader."""
    if isinstance(reader, TextReader):
        return sheet.for_texts()
    sheet.refuse_totals()
    return sheet


def _names_in(sheet: Sheet, column: str) -> Array:
    names = list(map(tidy, sheet.cells(column)))
    for row, name in zip(sheet.frame.index, names, strict=True):
        if len(name) > _LONGEST_NAME:
            raise InputError(
                f"{sheet.path}, row {row}: {column!r} holds {len(name):,} characters; "
                f"the limit is {_LONGEST_NAME}."
            )
    return np.array(names, str)
