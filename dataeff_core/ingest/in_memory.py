"""A dataset from what a Python program holds."""

import functools
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.limits import MAX_IMAGE_SIDE, require_array_fits
from dataeff_core.contract.dataset import Data, Items
from dataeff_core.contract.samples import Array, to_unit_floats
from dataeff_core.ingest.arrays import Channels, Levels, arranged, extent, scaled, usual_levels
from dataeff_core.ingest.collection import Collection
from dataeff_core.ingest.columns import Columns
from dataeff_core.ingest.holdout import content_keys
from dataeff_core.ingest.labels import array_labels
from dataeff_core.ingest.pictures import Look, Picture
from dataeff_core.ingest.unpacking import as_values, is_frame, is_picture, unpack

_USUAL_SIDE = 32


def as_data(
    x: Any,
    y: Any = None,
    groups: Any = None,
    test: Any = None,
    *,
    size: int | None = None,
    channels: Channels = None,
) -> Data:
    """Data for `run(datasets={"mine": ...})`, `fit`, `predict` and `suggest`.

    `x` is an array of images or vectors, a DataFrame, or anything indexable that gives images, (image, label)
    pairs or dicts of them. `y` and `groups` have one value per item, or name a column. An item whose label is
    None, NaN or "" is unlabelled. `test` is `(x, y)`, or like `x`; without it, a quarter is cut off.
    PIL images are scaled to squares of `size`; by default they keep their size if they all have one.
    """
    inputs, labels, of_items = unpack(x, y, groups)
    count = len(inputs)
    labels = array_labels(labels, count, "y")
    if of_items is not None:
        of_items = np.array(["" if name is None or name != name else str(name) for name in of_items], str)
    if of_items is not None and of_items.shape != (count,):
        raise InputError(f"groups has {len(of_items)} values. Give one for each of the {count} items.")
    reader = _reader(inputs, size, channels)
    images, keys = reader.read(inputs, "x")
    if test is not None:
        is_pair = isinstance(test, tuple) and len(test) == 2
        more, answers, _ = unpack(*test) if is_pair else unpack(test, y if isinstance(y, str) else None)
        labels = np.r_[labels, array_labels(answers, len(more), "The test set's y")]
        if np.any(labels[count:] == ""):
            raise InputError("Every item of the test set needs a label: give test=(x, y).")
        more_images, more_keys = reader.read(more, "The test set")
        if images.dtype != more_images.dtype:
            images, more_images = to_unit_floats(images), to_unit_floats(more_images)
        images, keys = np.concatenate([images, more_images]), np.r_[keys, more_keys]
        of_items = None if of_items is None else np.r_[of_items, more_keys]
    splits = np.where(np.arange(len(images)) < count, "train", "test")
    names = np.arange(1, len(images) + 1)
    found = Collection(
        where="the data", names=names, images=images, labels=labels, splits=splits, keys=keys, groups=of_items
    )
    data = found.as_data(functools.partial(_read_new, reader))
    return attrs.evolve(data, fingerprint=fingerprint(str(data.fingerprint), data.content_digest()))


@attrs.frozen
class _Arrays:
    shape: tuple[int, ...]
    channels: Channels
    levels: Levels | None

    def read(self, inputs: Any, what: str) -> tuple[Array, Array]:
        values = arranged(as_values(inputs, what), what, self.channels, self.shape)
        if self.levels:
            extent([values], what)
        return scaled(values, self.levels) if self.levels else values, content_keys(values)


@attrs.frozen
class _Frames:
    columns: Columns

    def read(self, inputs: Any, what: str) -> tuple[Array, Array]:
        if not is_frame(inputs):
            raise InputError(f"{what} must be a DataFrame, like the training data.")
        return self.columns.encode(inputs, f"{what}, row")


@attrs.frozen
class _Pictures:
    size: tuple[int, int]
    look: Look

    def read(self, inputs: Any, what: str) -> tuple[Array, Array]:
        if not is_picture(inputs[0]):
            raise InputError(f"{what} must hold PIL images, like the training data.")
        pictures = [Picture.of(image, self.size) for image in inputs]
        return self.look.render(pictures), np.concatenate([content_keys(p.pixels[None]) for p in pictures])


def _reader(inputs: Any, size: int | None, channels: Channels) -> _Arrays | _Frames | _Pictures:
    if is_frame(inputs):
        columns = Columns.of(inputs, "the DataFrame")
        for remark in columns.remarks:
            notices.warning("%s", remark)
        return _Frames(columns)
    if is_picture(inputs[0]):
        sizes = {image.size for image in inputs}
        sides = sizes.pop() if len(sizes) == 1 and size is None else (size or _USUAL_SIDE,) * 2
        if not 1 <= max(sides) <= MAX_IMAGE_SIDE:
            raise InputError(
                f"The limit for an image's side is {MAX_IMAGE_SIDE}. Give a size, such as size=64."
            )
        require_array_fits("The images", (len(inputs), 3, *sides))
        return _Pictures(sides, Look.of([Picture.of(image, sides) for image in inputs]))
    if size is not None:
        raise InputError("size= scales PIL images only. Arrays keep their size.")
    values = arranged(as_values(inputs, "x"), "x", channels)
    return _Arrays(values.shape[1:], channels, usual_levels([values], "x") if values.ndim == 4 else None)


def _read_new(reader: _Arrays | _Frames | _Pictures, source: Any) -> Items:
    return Items.numbered(reader.read(unpack(source)[0], "The new data")[0])
