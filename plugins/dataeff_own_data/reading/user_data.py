"""A user's own dataset, which gives each learner its items in the form that it needs."""

import functools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, Traits
from dataeff_own_data.reading.cautions import tell_once
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.data_info import UserDataInfo
from dataeff_own_data.reading.forms import Form, forms_of_rows, larger_pictures
from dataeff_own_data.reading.labels import LabelType
from dataeff_own_data.reading.new_items import Items, LabellableData
from dataeff_own_data.reading.notation import Notation
from dataeff_own_data.reading.pictures import Original
from dataeff_own_data.reading.readers import PictureReader, Reader, RowReader

ReadFile = Callable[[Path, Reader], Items]
_SAMPLE_SIZE = 200


@attrs.frozen(eq=False, kw_only=True, repr=False)
class UserData(LabellableData):
    """A user's own dataset, with what `suggest`, `review` and a saved model need to know of it."""

    reader: Reader
    notation: Notation
    """How its labels are read from cells and written to them."""
    read_file: ReadFile | None = None
    labelled_names: Array
    """In the order of the splits: training, validation, test."""
    chosen: Array
    """Whether each of those was picked to be labelled by a selector, and so not at random."""
    label_type: LabelType = "str"
    index: Array | None = None
    """The index of the DataFrame or Series whose rows are the items."""
    cells: Callable[[Sequence[Any]], list[dict[str, Any]]] | None = None
    """Gives the named items' rows of the table, as a list shows them."""
    cautions: tuple[str, ...] = ()
    """Reasons why a score on this data may be too high, such as a column that repeats the label."""
    originals: Mapping[Any, Original] = attrs.Factory(dict)
    """By the items' names, the pictures of which they are thumbnails."""

    def info(self) -> DataInfo:
        shapes = {form.inputs: (len(form.columns),) if form.columns else () for form in self._forms_of_rows()}
        shared = attrs.asdict(super().info(), recurse=False)
        shared["other_kinds"] = shapes
        return UserDataInfo(**shared, descriptions=self.descriptions, sample_texts=self._sample_texts())

    def _sample_texts(self) -> tuple[str, ...]:
        parts = [self.train.items] if self.unlabelled is None else [self.train.items, self.unlabelled]
        items = np.concatenate([part[:: 1 + len(part) // _SAMPLE_SIZE] for part in parts])
        for form in self._forms_of_rows():
            if form.inputs == "texts":
                return tuple(form.convert(items, items))
        return tuple(items) if self.inputs == "texts" else ()

    def for_learner(self, traits: Traits) -> Data:
        """Return larger pictures if the learner wants them, or the part of a table's rows that it takes."""
        form = None
        if self.inputs not in traits.inputs:
            form = next((form for form in self._forms_of_rows() if form.inputs in traits.inputs), None)
        elif self.originals and isinstance(self.reader, PictureReader):
            form = larger_pictures(self.reader, self.originals, traits.image_side() or 0)
        if form and isinstance(self.reader, TableReader) and isinstance(form.reader, RowReader):
            unused = [repr(name) for name in self.reader.names if name not in form.reader.names]
            if unused:
                text = f"A learner on {form.inputs} cannot use {', '.join(unused)}. The learner columns does."
                tell_once(str(self.fingerprint), text)
        return self._in_form(form) if form else self

    def _forms_of_rows(self) -> list[Form]:
        return (
            forms_of_rows(self.reader)
            if self.inputs == "rows" and isinstance(self.reader, TableReader)
            else []
        )

    def _in_form(self, form: Form) -> "UserData":
        changes: dict[str, Any] = {}
        names = self.labelled_names
        for split, samples in self.splits().items():
            of_split, names = np.split(names, [len(samples)])
            changes[split] = attrs.evolve(samples, items=form.convert(samples.items, of_split))
        if self.unlabelled is not None and self.unlabelled_names is not None:
            changes["unlabelled"] = form.convert(self.unlabelled, self.unlabelled_names)
        return attrs.evolve(
            self,
            inputs=form.inputs,
            columns=form.columns,
            reader=form.reader,
            read_new=functools.partial(read_source, form.reader, self.read_file),
            originals={},
            **changes,
        )


def read_source(reader: Reader, read_file: ReadFile | None, source: Any) -> Items:
    """Read new items from a file, or from memory."""
    if read_file and isinstance(source, str | Path):
        return read_file(Path(source), reader)
    return reader.read(source)
