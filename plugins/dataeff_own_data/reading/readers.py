"""Readers turn a user's inputs into items, and later ones in the same way.

A reader is plain data, so that a saved model can hold it. The reader of tables is in `columns.py`.
"""

import functools
import json
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import fingerprint, require_array_fits
from dataeff_core.contract import DeferredImage, as_items
from dataeff_own_data.reading.arrays import Channels, Levels, arranged, extent, inverted, scaled, usual_levels
from dataeff_own_data.reading.cells import as_cell, cell_text, plain_text
from dataeff_own_data.reading.new_items import Items
from dataeff_own_data.reading.pictures import THUMBNAIL_SIZE, Look, Opener, Original, Picture, open_all
from dataeff_own_data.reading.unpacking import as_values, index_of, is_frame, is_missing, is_picture, unpack

MAX_TEXT_LENGTH = 100_000


@attrs.frozen(kw_only=True)
class Reader:
    """The base of all readers. It passes on items of a kind that dataeff does not know."""

    fillers: tuple[float, ...] = ()
    """For vectors, the value that stands in each column's gaps."""

    def encode(self, inputs: Any, what: str) -> Array:
        """Return the items, with NaN in any gaps. `what` names the inputs in messages."""
        return as_items(inputs)

    def with_fillers(self, vectors: Array) -> Self:
        """Return the reader that fills each column's gaps with its median in these vectors."""
        known = (column[~np.isnan(column)] for column in vectors.T)
        medians = tuple(float(np.median(values)) if len(values) else 0.0 for values in known)
        return attrs.evolve(self, fillers=medians)

    def filled(self, items: Array) -> Array:
        """Return the items as a learner gets them, without gaps."""
        if not self.fillers:
            return items
        return np.where(np.isnan(items), np.array(self.fillers, np.float32), items)

    def read(self, source: Any, what: str = "The new data") -> Items:
        """Read new inputs that are in memory: a collection, or one text, picture or row."""
        if isinstance(source, str | Mapping) or is_picture(source):
            source = [source]
        inputs = self._inputs(source)
        items = self.filled(self.encode(inputs, what))
        return Items(np.arange(1, len(items) + 1), items, index_of(source), self._cells(inputs))

    def _inputs(self, source: Any) -> Any:
        return source if type(self) is Reader else unpack(source).inputs

    def _cells(self, inputs: Any) -> list[dict[str, Any]] | None:
        return None


@attrs.frozen
class PictureReader(Reader):
    """Scales PIL images to `size`, which is (width, height). `page` is the one to read of a stack."""

    size: tuple[int, int]
    look: Look
    page: int | None = None
    drafts: bool = False
    """Whether a large JPEG file is decoded at a fraction of its size, which is much quicker."""
    defers: bool = False
    """Whether its items are deferred images, whose pixels are read a batch at a time."""

    def encode(self, inputs: Any, what: str) -> Array:
        if is_picture(inputs[0]):
            openers = [functools.partial(Picture.of, image) for image in inputs]
            return self.render(openers, (Original.of(image).key for image in inputs), what)
        values = arranged(as_values(inputs, what), what)
        if values.ndim != 4:
            raise InputError(f"{what} must hold images, like the training data.")
        if values.dtype.kind in "iu" and "deep" in self.look.levels:
            openers = [functools.partial(Picture.deep, planes) for planes in values]
            return self.render(openers, map(fingerprint, values), what)
        return self.encode(_as_pil_images(values, what), what)

    def render(self, openers: Sequence[Opener], keys: Iterable[str], what: str) -> Array:
        """Return the items for these pictures. `keys` are digests of their content."""
        size = THUMBNAIL_SIZE if self.defers else self.size
        require_array_fits(what, (len(openers), 3, *size))
        images = self.look.render(open_all(openers, size))
        return self.deferred(openers, keys, images) if self.defers else images

    def deferred(self, openers: Sequence[Opener], keys: Iterable[str], thumbnails: Array) -> Array:
        """Return deferred images of its size."""
        width, height = self.size
        settings = fingerprint(json.dumps([attrs.asdict(self.look), self.page, self.drafts]))
        images = (
            DeferredImage(
                read=functools.partial(self._read, opener),
                key=f"{key} {settings}",
                shape=(len(thumbnail), height, width),
                thumbnail=thumbnail,
            )
            for opener, key, thumbnail in zip(openers, keys, thumbnails, strict=True)
        )
        return np.fromiter(images, object)

    def _read(self, opener: Opener) -> Array:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(self.look.render([opener(self.size)])[0])

    def for_pictures(self) -> "PictureReader":
        return self


def _as_pil_images(values: Array, what: str) -> list[Any]:
    from PIL import Image

    levels = (0, 255) if values.dtype == np.uint8 else usual_levels([values], what)
    images = scaled(values, levels)
    if images.dtype != np.uint8:
        images = np.rint(255 * images).astype(np.uint8)
    return [Image.fromarray(planes[0] if len(planes) == 1 else np.dstack(planes)) for planes in images]


@attrs.frozen
class ArrayReader(Reader):
    """Reads arrays whose items have this `shape`. Without `levels`, images are scaled by their own range."""

    shape: tuple[int, ...]
    channels: Channels = None
    levels: Levels | None = None
    invert: bool = False

    def encode(self, inputs: Any, what: str) -> Array:
        if not is_frame(inputs) and is_picture(inputs[0]):
            return self.for_pictures().encode(inputs, what)
        values = as_values(inputs, what)
        is_one_vector = values.shape == self.shape[-1:]
        values = arranged(values[None] if is_one_vector else values, what, self.channels, like=self.shape)
        if values.ndim == 2:
            return values
        extent([values], what)  # it refuses NaN and infinity
        images = scaled(values, self.levels or usual_levels([values], what))
        return inverted(images) if self.invert else images

    def for_pictures(self) -> PictureReader:
        """Return the reader that makes such arrays of pictures."""
        if self.shape[:-2] not in ((1,), (3,)):
            raise InputError(f"The training items have the shape {self.shape}, which pictures do not fit.")
        channels, height, width = self.shape
        levels = {"deep": self.levels, "float": self.levels} if self.levels else {}
        look = Look(grey=channels == 1, background=255, levels=levels, invert=self.invert)
        return PictureReader((width, height), look)


@attrs.frozen(kw_only=True)
class RowReader(Reader):
    """The base of readers that take a table. `encoding` is that of its file, and `id` names its rows."""

    encoding: str = "utf-8"
    id: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that it reads."""
        raise NotImplementedError

    def columns_of(self, frame: Any, what: str) -> list[Any]:
        """Return the frame's columns that it reads, found whatever their case and order."""
        if not is_frame(frame):
            raise InputError(f"{what} must be a table with the columns {', '.join(self.names)}.")
        spelled = {plain_text(name): name for name in frame}
        for name in self.names:
            if plain_text(name) not in spelled:
                raise InputError(f"The new rows lack the column {name!r}.")
        return [frame[spelled[plain_text(name)]] for name in self.names]

    def _inputs(self, source: Any) -> Any:
        import pandas as pd

        is_records = isinstance(source, list | tuple) and source and isinstance(source[0], Mapping)
        return pd.DataFrame(list(source)) if is_records else unpack(source).inputs

    def _cells(self, inputs: Any) -> list[dict[str, Any]] | None:
        return cells_of(inputs) if is_frame(inputs) else None


def cells_of(frame: Any) -> list[dict[str, Any]]:
    """Return a frame's rows as a list shows them."""
    names = list(map(str, frame.columns))
    return [
        dict(zip(names, map(as_cell, row), strict=True)) for row in frame.astype(object).to_numpy().tolist()
    ]


@attrs.frozen
class TextReader(RowReader):
    """Reads strings, or a table's `columns` joined line by line. A gap is an empty text."""

    columns: tuple[str, ...] = ("text",)

    @property
    def names(self) -> tuple[str, ...]:
        return self.columns

    def encode(self, inputs: Any, what: str) -> Array:
        if not is_frame(inputs):
            return texts_in([inputs], what)
        if inputs.shape[1] == 1:
            return texts_in([inputs.iloc[:, 0]], what)
        return texts_in(self.columns_of(inputs, what), what)


def texts_in(columns: Sequence[Iterable[Any]], what: str) -> Array:
    """Return one text for each row, with a line for each column."""
    texts = ["\n".join(map(_as_text, row)).strip() for row in zip(*columns, strict=True)]
    for number, text in enumerate(texts, 1):
        if len(text) > MAX_TEXT_LENGTH:
            raise InputError(
                f"{what}, item {number}: the text has {len(text):,} characters; "
                f"the limit is {MAX_TEXT_LENGTH:,}. Shorten it."
            )
    return np.array(texts, object)


def _as_text(cell: Any) -> str:
    if isinstance(cell, bytes) or not (np.isscalar(cell) or is_missing(cell)):
        raise InputError(f"Give each text as a string, not as {type(cell).__name__}.")
    return unicodedata.normalize("NFC", cell_text(as_cell(cell))).replace("\r\n", "\n")
