"""A dataset from what a Python program holds."""

import functools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Data, InputError
from dataeff_core.base import MAX_IMAGE_SIDE, fingerprint, notices, require_array_fits
from dataeff_core.contract import to_unit_floats
from dataeff_own_data.files.class_list import named_classes
from dataeff_own_data.reading.arrays import Channels, arranged, usual_levels
from dataeff_own_data.reading.collection import Collection
from dataeff_own_data.reading.columns import TableReader, reader_for_table, warn_of_groups
from dataeff_own_data.reading.holdout import content_keys
from dataeff_own_data.reading.labels import NoLabel, array_labels, label_type, without_marks
from dataeff_own_data.reading.pictures import Look, Picture, warn_of_shrinking
from dataeff_own_data.reading.readers import ArrayReader, PictureReader, Reader, TextReader
from dataeff_own_data.reading.unpacking import as_values, index_of, is_frame, is_missing, is_picture, unpack

_USUAL_SIDE = 32


def as_data(
    x: Any,
    y: Any = None,
    groups: Any = None,
    test: Any = None,
    *,
    size: int | None = None,
    channels: Channels = None,
    text: str | Sequence[str] = (),
    dayfirst: bool | None = None,
    no_label: NoLabel = None,
    chosen_by: Any = None,
    classes: Any = (),
    guesses: Any = None,
) -> Data:
    """Make a dataset for `run(datasets={"mine": ...})`, `fit`, `predict` and `suggest`.

    `x` is an array of images or vectors, strings, a DataFrame, or anything indexable that gives items,
    (item, label) pairs or dicts. `y`, `groups` and `chosen_by` have one value per item, or name a column.
    An item whose label is missing, "" or in `no_label` is unlabelled. `chosen_by` comes from `suggest`.
    `test` is `(x, y)`, or like `x`; without it, a quarter is cut off. `text` names a DataFrame's texts.
    PIL images are scaled to squares of `size`; by default they keep their size if they all have one.
    """
    if is_frame(x) and isinstance(chosen_by, str):
        x, chosen_by, _ = unpack(x, chosen_by)
    if is_frame(x) and isinstance(guesses, str):
        x, guesses, _ = unpack(x, guesses)
    inputs, answers, of_items = unpack(x, y, groups)
    count, no_label = len(inputs), [no_label] if isinstance(no_label, str | int) else no_label
    labels = without_marks(array_labels(answers, count, "y"), no_label, "y")
    of_items, choosers = _names(of_items, count, "groups"), _names(chosen_by, count, "chosen_by")
    reader = _reader(inputs, size, channels, (text,) if isinstance(text, str) else tuple(text), dayfirst)
    items, keys = _items_and_keys(reader, inputs, "x")
    if isinstance(reader, TableReader) and groups is None:
        warn_of_groups(reader.names, reader.vectors_and_values(inputs, "x")[1], labels, "the DataFrame")
    extras = {"label_type": label_type(answers, labels), "index": index_of(x)}
    if test is not None:
        is_pair = isinstance(test, tuple) and len(test) == 2
        more, answers, _ = unpack(*test) if is_pair else unpack(test, y if isinstance(y, str) else None)
        labels = np.r_[
            labels, without_marks(array_labels(answers, len(more), "The test set's y"), no_label, "test")
        ]
        if np.any(labels[count:] == ""):
            raise InputError("Every item of the test set needs a label: give test=(x, y).")
        more_items, more_keys = _items_and_keys(reader, more, "The test set")
        if items.dtype != more_items.dtype:
            items, more_items = to_unit_floats(items), to_unit_floats(more_items)
        items, keys = np.concatenate([items, more_items]), np.r_[keys, more_keys]
        of_items = None if of_items is None else np.r_[of_items, more_keys]
    chosen = np.zeros(len(items), bool)
    chosen[:count] = choosers is not None and ~np.isin(choosers, ("", "random"))
    data = Collection(
        where="the data",
        names=np.arange(1, len(items) + 1),
        images=items,
        labels=labels,
        splits=np.where(np.arange(len(items)) < count, "train", "test"),
        keys=keys,
        groups=of_items,
        chosen=chosen,
        classes=named_classes(classes),
        guesses=None
        if guesses is None
        else np.r_[array_labels(list(guesses), count, "guesses"), [""] * (len(items) - count)],
    ).as_data(reader, None, keep_order=False, **extras)
    cells = functools.partial(_cells, inputs.copy()) if is_frame(inputs) else None
    return attrs.evolve(
        data, fingerprint=fingerprint(str(data.fingerprint), data.content_digest()), cells=cells
    )


def _names(values: Any, count: int, what: str) -> Array | None:
    if values is None:
        return None
    if len(names := np.array(["" if is_missing(name) else str(name) for name in values], str)) != count:
        raise InputError(f"{what} has {len(names)} values. Give one for each of the {count} items.")
    return names


def _reader(
    inputs: Any, size: int | None, channels: Channels, text: tuple[str, ...], dayfirst: bool | None
) -> Reader:
    if is_frame(inputs):
        if text:
            return TextReader(text)
        reader, remarks = reader_for_table(inputs, "the DataFrame", dayfirst=dayfirst)
        for remark in remarks:
            notices.warning("%s", remark)
        return reader
    if isinstance(next((item for item in inputs if not is_missing(item)), None), str):
        return TextReader()
    if is_picture(inputs[0]):
        sizes = {image.size for image in inputs}
        sides = sizes.pop() if len(sizes) == 1 and size is None else (size or _USUAL_SIDE,) * 2
        if not 1 <= max(sides) <= MAX_IMAGE_SIDE:
            raise InputError(
                f"The limit for an image's side is {MAX_IMAGE_SIDE}. Give a size, such as size=64."
            )
        require_array_fits("The images", (len(inputs), 3, *sides))
        if size is None and sizes:
            warn_of_shrinking("the data", [min(image.size) for image in inputs], _USUAL_SIDE)
        return PictureReader(sides, Look.of([Picture.of(image, sides) for image in inputs]))
    if size is not None:
        raise InputError("size= scales PIL images only. Arrays keep their size.")
    values = arranged(as_values(inputs, "x"), "x", channels)
    return ArrayReader(values.shape[1:], channels, usual_levels([values], "x") if values.ndim == 4 else None)


def _items_and_keys(reader: Reader, inputs: Any, what: str) -> tuple[Array, Array]:
    """A key is made of the item as it was given, so that no other item changes it."""
    if isinstance(reader, TableReader):
        vectors, values = reader.vectors_and_values(inputs, what)
        return vectors, content_keys(values)
    if isinstance(reader, PictureReader) and is_picture(inputs[0]):
        pictures = [Picture.of(image, reader.size) for image in inputs]
        return reader.look.render(pictures), np.concatenate([content_keys(p.pixels[None]) for p in pictures])
    items = reader.encode(inputs, what)
    if isinstance(reader, ArrayReader) and (is_frame(inputs) or not is_picture(inputs[0])):
        return items, content_keys(arranged(as_values(inputs, what), what, reader.channels))
    return items, content_keys(items)


def _cells(frame: Any, names: Sequence[int]) -> list[dict[str, Any]]:
    rows: list[Any] = [frame.iloc[[n - 1]].to_dict("records")[0] if n <= len(frame) else {} for n in names]
    return [{str(key): "" if is_missing(cell) else cell for key, cell in row.items()} for row in rows]
