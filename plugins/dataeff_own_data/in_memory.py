"""A dataset from what a Python program holds."""

import functools
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Data, InputError, join_items
from dataeff_core.base import MAX_IMAGE_SIDE, fingerprint, notices, require_array_fits
from dataeff_own_data.files.class_list import named_classes
from dataeff_own_data.reading.arrays import Channels, arranged, usual_levels
from dataeff_own_data.reading.cautions import leak_cautions, wild_cells
from dataeff_own_data.reading.class_labels import ClassNotation
from dataeff_own_data.reading.collection import Collection
from dataeff_own_data.reading.column_types import ColumnType, reader_for_table
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.holdout import content_keys
from dataeff_own_data.reading.labels import NoLabel
from dataeff_own_data.reading.notation import LabelArray, Notation
from dataeff_own_data.reading.notations import notation_for
from dataeff_own_data.reading.pictures import THUMBNAIL_SIZE, Look, Original, Picture
from dataeff_own_data.reading.quantities import Decimal
from dataeff_own_data.reading.readers import ArrayReader, PictureReader, Reader, TextReader, cells_of
from dataeff_own_data.reading.targets import TargetName
from dataeff_own_data.reading.unpacking import (
    as_values,
    headings_of,
    index_of,
    is_frame,
    is_missing,
    is_picture,
    names_columns,
    require_same_order,
    take_column,
    take_labels,
    unpack,
)


def as_data(
    x: Any,
    y: Any = None,
    groups: Any = None,
    test: Any = None,
    *,
    size: int | None = None,
    channels: Channels = None,
    text: str | Sequence[str] = (),
    types: Mapping[str, ColumnType] | None = None,
    decimal: Decimal | None = None,
    dayfirst: bool | None = None,
    no_label: NoLabel = None,
    chosen_by: Any = None,
    classes: Any = (),
    guesses: Any = None,
    target: TargetName = None,
    separator: str | None = None,
) -> Data:
    """Make a dataset for `run(datasets={"mine": ...})`, `fit`, `predict` and `suggest`.

    `x` is an array of images or vectors, strings, a DataFrame, or anything indexable that gives items,
    (item, label) pairs or dicts. `y`, `groups`, `chosen_by` and `guesses`, which are weak labels, have one
    value per item, or name a column. An item whose label is missing, "" or in `no_label` is unlabelled.
    With `target="number"` a label is a number. With `target="tags"` it is a list, a set, a text that is
    joined by `separator`, or a row of 0 and 1, for which `y` may name several columns.
    `chosen_by` comes from `suggest`. `classes` is a list, a dict with their descriptions, or a file.
    `test` is `(x, y)`, or like `x`; without it, a quarter is cut off. `text`, `types`, `decimal` and
    `dayfirst` say how a DataFrame is read. PIL images are scaled to squares of `size`; by default they keep
    their size if they all have one, and else each learner gets the size that it needs.
    """
    described = named_classes(classes)
    notation = notation_for(target, separator=separator, classes=described, has_guesses=guesses is not None)
    marks = [no_label] if isinstance(no_label, str | int | float) else no_label

    def labels_of(
        notation: Notation, values: Any, count: int, what: str, headings: Sequence[str] = ()
    ) -> tuple[Array, Notation]:
        given = LabelArray(
            values=values, count=count, what=what, headings=headings, no_label=marks, decimal=decimal
        )
        labels, notation = notation.read_values(given)
        return notation.without_marks(labels, marks, what), notation

    require_same_order(x, chosen_by, guesses)
    x, chosen_by = take_column(x, chosen_by)
    x, guesses = take_column(x, guesses)
    label_columns = y if names_columns(x, y) else None
    x, y = take_labels(x, y)
    inputs, answers, groups = unpack(x, y, groups)
    count = len(inputs)
    labels, notation = labels_of(notation, answers, count, "y", headings_of(y))
    groups = _as_names(groups, count, "groups")
    choosers = _as_names(chosen_by, count, "chosen_by")
    if guesses is not None:
        guesses, _ = labels_of(notation, list(guesses), count, "guesses")

    reader: Reader
    cautions = []
    if is_frame(inputs):
        text = [text] if isinstance(text, str) else text
        if y is None and "label" in inputs:  # it says what a model should find out
            types = {"label": "ignore", **(types or {})}
        reader, summary = reader_for_table(
            inputs, "the DataFrame", decimal, dayfirst, text=text, types=types, is_labelled=labels != ""
        )
        notices.warning("%s", summary)
    else:
        reader = _reader(inputs, size, channels)
    if isinstance(reader, TableReader):
        items, codes = reader.values_and_codes(inputs, "x")
        keys = content_keys(codes)
        cautions = leak_cautions(reader, codes, labels, notation, has_groups=groups is not None)
        for remark in [*wild_cells(reader, codes, inputs.index, "x"), *cautions]:
            notices.warning("%s", remark)
    else:
        items, keys = _items_and_keys(reader, inputs, "x")
    kind_of_labels = notation.type_of(answers, labels)
    if np.all(labels == "") and not isinstance(classes, str | PathLike):
        kind_of_labels = ClassNotation().type_of(classes, map(str, classes))

    test_inputs: Any = []
    if test is not None:
        is_pair = isinstance(test, tuple) and len(test) == 2
        test_x, test_y = take_labels(*test) if is_pair else take_labels(test, label_columns)
        test_inputs, test_answers, _ = unpack(test_x, test_y)
        test_labels, notation = labels_of(
            notation, test_answers, len(test_inputs), "The test set's y", headings_of(test_y)
        )
        if np.any(test_labels == ""):
            raise InputError("Every item of the test set needs a label: give test=(x, y).")
        test_items, test_keys = _items_and_keys(reader, test_inputs, "The test set")
        items = join_items([items, test_items]) if items.ndim == 4 else np.concatenate([items, test_items])
        keys = np.r_[keys, test_keys]
        labels = np.r_[labels, test_labels]
        if groups is not None:
            groups = np.r_[groups, test_keys]

    def with_test_items(values: Array, filler: Any) -> Array:
        return np.concatenate([values, np.full(len(test_inputs), filler)])

    collection = Collection(
        where="the data",
        names=np.arange(1, len(items) + 1),
        images=items,
        labels=labels,
        splits=with_test_items(np.full(count, "train"), "test"),
        keys=keys,
        groups=groups,
        chosen=None if choosers is None else with_test_items(~np.isin(choosers, ("", "random")), False),
        classes=described,
        guesses=None if guesses is None else with_test_items(guesses, ""),
        notation=notation,
        labels_from="cells" if is_frame(inputs) else "array",
    )
    originals = _originals([*inputs, *test_inputs]) if size is None and _differ_in_size(inputs) else {}
    data = collection.as_data(
        reader,
        label_type=kind_of_labels,
        index=index_of(x),
        cells=functools.partial(_cells, inputs.copy()) if is_frame(inputs) else None,
        cautions=tuple(cautions),
        originals=originals,
    )
    original_keys = sorted(original.key for original in originals.values())
    digest = fingerprint(str(data.fingerprint), data.content_digest(), *original_keys)
    return attrs.evolve(data, fingerprint=digest)


def _as_names(values: Any, count: int, what: str) -> Array | None:
    if values is None:
        return None
    names = np.array(["" if is_missing(name) else str(name) for name in values], str)
    if len(names) != count:
        raise InputError(f"{what} has {len(names)} values. Give one for each of the {count} items.")
    return names


def _reader(inputs: Any, size: int | None, channels: Channels) -> Reader:
    if isinstance(next((item for item in inputs if not is_missing(item)), None), str):
        return TextReader()
    if is_picture(inputs[0]):
        return _picture_reader(inputs, size)
    if size is not None:
        raise InputError("size= scales PIL images only. Arrays keep their size.")
    values = arranged(as_values(inputs, "x"), "x", channels)
    levels = usual_levels([values], "x") if values.ndim == 4 else None
    return ArrayReader(values.shape[1:], channels, levels)


def _differ_in_size(inputs: Any) -> bool:
    """Return whether these are PIL images of several sizes."""
    return not is_frame(inputs) and is_picture(inputs[0]) and len({image.size for image in inputs}) > 1


def _picture_reader(images: Any, size: int | None) -> PictureReader:
    sides = THUMBNAIL_SIZE if _differ_in_size(images) else images[0].size
    if size is not None:
        sides = (size, size)
    if not 1 <= max(sides) <= MAX_IMAGE_SIDE:
        raise InputError(f"The limit for an image's side is {MAX_IMAGE_SIDE}. Give a size, such as size=64.")
    require_array_fits("The images", (len(images), 3, *sides))
    return PictureReader(sides, Look.of([Picture.of(image, sides) for image in images]))


def _originals(images: Sequence[Any]) -> dict[int, Original]:
    if not all(map(is_picture, images)):
        return {}
    return {name: Original.of(image) for name, image in enumerate(images, 1)}


def _items_and_keys(reader: Reader, inputs: Any, what: str) -> tuple[Array, Array]:
    """A key is made of the item as it was given, so that no other item changes it."""
    if isinstance(reader, TableReader):
        values, codes = reader.values_and_codes(inputs, what)
        return values, content_keys(codes)
    are_pictures = not is_frame(inputs) and is_picture(inputs[0])
    if isinstance(reader, PictureReader) and are_pictures:
        pictures = [Picture.of(image, reader.size) for image in inputs]
        return reader.look.render(pictures), content_keys([picture.pixels for picture in pictures])
    items = reader.encode(inputs, what)
    if isinstance(reader, ArrayReader) and not are_pictures:
        return items, content_keys(arranged(as_values(inputs, what), what, reader.channels))
    return items, content_keys(items)


def _cells(frame: Any, names: Sequence[int]) -> list[dict[str, Any]]:
    """Return the named rows of the frame. Items of a test set lie beyond it, and have none."""
    inside = [name for name in names if name <= len(frame)]
    cells = dict(zip(inside, cells_of(frame.iloc[[name - 1 for name in inside]]), strict=True))
    return [cells.get(name, {}) for name in names]
