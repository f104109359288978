"""A CSV or TSV file with one item to a row."""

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
from dataeff_core.data import cached_arrays, file_stamp, notices
from dataeff_own_data.files.class_list import ClassList, named_classes
from dataeff_own_data.files.label_files import LabelReader, by_key, with_labels
from dataeff_own_data.files.sheet import Sheet, read_sheet, text_of
from dataeff_own_data.reading import (
    Collection,
    Decimal,
    Reader,
    RowReader,
    TableReader,
    TextReader,
    content_keys,
    decimal_mark,
    reader_for_table,
    tidy,
    typed_labels,
    warn_of_groups,
    without_marks,
)
from dataeff_own_data.reading.new_items import Items


def _as_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


@attrs.frozen
class Table:
    """Your own CSV or TSV file: numbers, dates, categories or texts. A row with no `label` is unlabelled.

    `label`, `groups`, `ignore`, `text` and `id` name columns; `label=None` says that there is none yet.
    `text` makes it a dataset of texts. `id` names the rows in place of their numbers, so that they may be
    sorted. `labels` are files from `dataeff suggest`, filled in. `no_label` lists the labels that mean none.
    `decimal` and `dayfirst` are needed only where the numbers or the dates leave them open.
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

    @staticmethod
    def opens(path: Path) -> bool:
        return path.suffix.lower() in (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xls", ".ods", ".parquet")

    @staticmethod
    def read_file(path: Path, reader: Reader) -> Items:
        if not isinstance(reader, RowReader):
            raise InputError(f"{path} is a table, and the training items were not. Give a file like theirs.")
        if (of_texts := isinstance(reader, TextReader)) and path.suffix.lower() == ".txt":
            return reader.read(text_of(path, reader.encoding).split("\n")[:-1], str(path))
        sheet = read_sheet(path, reader.encoding, reader.names, "", of_texts=of_texts)
        if isinstance(reader, TableReader) and reader.decimal is None:  # no training row had a fraction
            reader = attrs.evolve(reader, decimal=_decimal(sheet))
        items = reader.read(sheet.frame, str(path)).images
        column = sheet.find(reader.id) if reader.id else None
        return Items(_short_texts(sheet, column), items) if column else Items.numbered(items)

    def load(self) -> Data:
        if not self.path.is_file():
            raise InputError(f"There is no file {self.path}.")
        settings = attrs.asdict(
            self, filter=attrs.filters.exclude("path", "labels", "no_label", "skip_missing", "classes")
        )
        arrays = cached_arrays("table", [file_stamp([self.path]), settings], self._decode)
        found, count = json.loads(arrays["json"].tobytes()), len(arrays["keys"])
        reader = cattrs.structure(found["reader"], TextReader if "texts" in found else TableReader)
        for remark in found["remarks"]:
            notices.warning("%s", remark)
        names = arrays["id"] if self.id else np.arange(1, count + 1)
        labels, chosen = self._labels(arrays.by_name.get("label", np.full(count, "")), arrays["lines"], names)
        if isinstance(reader, TableReader) and not self.groups:
            warn_of_groups(reader.names, arrays["values"], labels, self.path.name)
        return Collection(
            where=str(self.path),
            names=names,
            images=np.array(found["texts"], object) if "texts" in found else arrays["vectors"],
            labels=labels,
            splits=np.full(count, "train"),
            keys=arrays["keys"],
            groups=arrays.by_name.get("groups"),
            chosen=chosen,
            classes=named_classes(self.classes, self.encoding),
            guesses=arrays.by_name.get("guesses"),
        ).as_data(reader, self.read_file, cells=functools.partial(self._cells, "texts" in found))

    def _labels(self, cells: Array, lines: Array, names: Array) -> tuple[Array, Array]:
        where = f"the column {self.label!r} of {self.path}"
        known = without_marks(typed_labels(cells, str(self.path), lines), self.no_label, where).tolist()
        lists = LabelReader(
            by_key(names.tolist() if self.labels else ()),
            self.id or "item",
            self.label or "label",
            encoding=self.encoding,
            skip_missing=self.skip_missing,
            parameter="id",
        )
        return with_labels({where: known}, known, lists.read_all(self.labels), self.no_label)

    def _sheet(self, of_texts: bool) -> Sheet:
        wanted = list(filter(None, [self.label, *self.text, self.id]))
        return read_sheet(
            self.path,
            self.encoding,
            wanted,
            "label=None if there are no labels yet, or label" if self.label else "",
            of_texts=of_texts,
        )

    def _decode(self) -> dict[str, Array]:
        sheet = self._sheet(bool(self.text))
        roles = {"label": self.label, "groups": self.groups, "id": self.id, "guesses": self.guesses}
        named = {role: sheet.require(name, role) for role, name in roles.items() if name}
        reader, remarks = self._reader(sheet, [*named.values()])
        reader = attrs.evolve(reader, encoding=self.encoding, id=self.id)
        found: dict[str, Any] = {"reader": attrs.asdict(reader), "remarks": remarks}
        if isinstance(reader, TableReader):
            vectors, values = reader.vectors_and_values(sheet.frame, str(self.path))
            arrays = {"vectors": vectors, "values": values, "keys": content_keys(values)}
        else:
            sheet = sheet if self.text else self._sheet(True)
            texts = reader.encode(sheet.frame, str(self.path))
            arrays, found["texts"] = {"keys": content_keys(texts)}, texts.tolist()
        arrays |= {role: _short_texts(sheet, column) for role, column in named.items()}
        for name, count in Counter(arrays.get("id", ())).items():
            if count > 1 or not name:
                problem = f"{count} rows have {str(name)!r}" if name else "some rows have none"
                raise InputError(f"In {self.path}, each row needs an {self.id!r} of its own, and {problem}.")
        encoded = np.frombuffer(json.dumps(found).encode(), np.uint8)
        return arrays | {"lines": sheet.frame.index.to_numpy(), "json": encoded}

    def _reader(self, sheet: Sheet, named: list[str]) -> tuple[TableReader | TextReader, list[str]]:
        if self.text:
            return TextReader(tuple(sheet.require(name, "text") for name in self.text)), []
        frame = sheet.frame.drop(columns=[*named, *(sheet.require(name, "ignore") for name in self.ignore)])
        decimal = self.decimal or _decimal(attrs.evolve(sheet, frame=frame))
        return reader_for_table(frame, self.path.name, decimal, self.dayfirst)

    def _cells(self, of_texts: bool, names: Sequence[Any]) -> list[dict[str, Any]]:
        sheet = self._sheet(of_texts)
        ids = _short_texts(sheet, sheet.require(self.id, "id")).tolist() if self.id else None
        place_of = {name: place for place, name in enumerate(ids or range(1, len(sheet.frame) + 1))}
        columns = [column for column in sheet.frame if not self.label or column != sheet.find(self.label)]
        rows = sheet.frame.iloc[[place_of[name] for name in names]][columns].to_numpy().tolist()
        return [dict(zip(map(str, columns), row, strict=True)) for row in rows]


def _decimal(sheet: Sheet) -> Decimal | None:
    try:
        return decimal_mark((sheet.frame[name] for name in sheet.frame), str(sheet.path))
    except InputError:
        if sheet.separator == ",":  # where the comma is decimal, spreadsheets separate otherwise
            return "."
        raise


def _short_texts(sheet: Sheet, column: str) -> Array:
    cells = list(map(tidy, sheet.cells(column)))
    if len(longest := max(cells, key=len)) > 200:
        row = sheet.frame.index[cells.index(longest)]
        raise InputError(
            f"{sheet.path}, row {row}: {column!r} holds {len(longest):,} characters; the limit is 200."
        )
    return np.array(cells, str)
