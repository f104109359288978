"""A CSV or TSV file with one item to a row."""

import functools
import json
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import cattrs
import numpy as np

from dataeff_core import Array, Data, InputError, Items
from dataeff_core.data import cached_arrays, file_stamp, notices
from dataeff_core.ingest import Collection, Columns, Decimal, decimal_mark, is_frame, tidy, typed_labels
from dataeff_files.label_files import LabelColumns, by_number, with_labels
from dataeff_files.sheet import Sheet, read_sheet


@attrs.frozen
class Table:
    """Your own CSV or TSV file: numbers, text and gaps. A row with an empty `label` is unlabelled.

    `label`, `groups` and `ignore` name columns. `labels` are files from `dataeff suggest`, filled in.
    `decimal` is needed only where the numbers leave it open.
    """

    sources: ClassVar[tuple[()]] = ()

    path: Path
    label: str = "label"
    groups: str | None = None
    ignore: tuple[str, ...] = ()
    labels: tuple[Path, ...] = ()
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"

    def load(self) -> Data:
        if not self.path.is_file():
            raise InputError(f"There is no file {self.path}.")
        key = [file_stamp([self.path]), self.label, self.groups, self.ignore, self.decimal, self.encoding]
        arrays = cached_arrays("table", key, self._decode)
        columns, count = cattrs.structure(json.loads(arrays["columns"][0]), Columns), len(arrays["keys"])
        for remark in columns.remarks:
            notices.warning("%s", remark)
        where = f"the column {self.label!r} of {self.path}"
        known = typed_labels(arrays["labels"], where).tolist()
        files = [
            LabelColumns(encoding=self.encoding).read(path, by_number(range(count))) for path in self.labels
        ]
        return Collection(
            where=str(self.path),
            names=np.arange(1, count + 1),
            images=arrays["vectors"],
            labels=with_labels({where: known}, known, files),
            splits=np.full(count, "train"),
            keys=arrays["keys"],
            groups=arrays["groups"] if self.groups else None,
        ).as_data(functools.partial(self._read_new, columns))

    def _decode(self) -> dict[str, Array]:
        sheet = read_sheet(self.path, self.encoding, [self.label])
        named = {"labels": sheet.require(self.label, "label")}
        named |= {"groups": sheet.require(self.groups, "groups")} if self.groups else {}
        ignored = [sheet.require(name, "ignore") for name in self.ignore]
        features = attrs.evolve(sheet, frame=sheet.frame.drop(columns=[*named.values(), *ignored]))
        decimal = self._decimal(features)
        columns = Columns.of(features.frame, self.path.name, decimal)
        vectors, keys = columns.encode(features.frame, f"{self.path}, row", decimal)
        texts = {role: _short_texts(sheet, column) for role, column in named.items()}
        return {
            "vectors": vectors,
            "keys": keys,
            "columns": np.array([json.dumps(attrs.asdict(columns))]),
            **texts,
        }

    def _decimal(self, sheet: Sheet) -> Decimal:
        try:
            return self.decimal or decimal_mark((sheet.frame[name] for name in sheet.frame), str(sheet.path))
        except InputError:
            if sheet.separator == ",":  # where the comma is decimal, spreadsheets separate otherwise
                return "."
            raise

    def _read_new(self, columns: Columns, source: Any) -> Items:
        if is_frame(source):
            return Items.numbered(columns.encode(source, "Row")[0])
        if not isinstance(source, str | Path):
            raise InputError("Give the new rows as a file or a DataFrame, with the table's columns.")
        sheet = read_sheet(Path(source), self.encoding, [column.name for column in columns.columns], "")
        return Items.numbered(columns.encode(sheet.frame, f"{source}, row", self._decimal(sheet))[0])


def _short_texts(sheet: Sheet, column: str) -> Array:
    cells = list(map(tidy, sheet.cells(column)))
    if len(longest := max(cells, key=len)) > 200:
        row = sheet.frame.index[cells.index(longest)]
        raise InputError(
            f"{sheet.path}, row {row}: {column!r} holds {len(longest):,} characters; the limit is 200."
        )
    return np.array(cells, str)
