"""Readers turn a user's inputs into items, and later ones in the same way.

A reader is plain data, so that a saved model can hold it. The reader of tables is in `columns.py`.
"""

import unicodedata
from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.contract import as_items
from dataeff_own_data.reading.arrays import Channels, Levels, arranged, extent, inverted, scaled, usual_levels
from dataeff_own_data.reading.cells import plain_text
from dataeff_own_data.reading.new_items import Items
from dataeff_own_data.reading.pictures import Look, Picture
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
        return np.where(np.isnan(items), np.array(self.fillers, np.float32), items) if self.fillers else items

    def read(self, source: Any, what: str = "The new data") -> Items:
        """Read new inputs that are in memory: a collection, or one text, picture or row."""
        source = [source] if isinstance(source, str | Mapping) or is_picture(source) else source
        items = self.filled(self.encode(self._inputs(source), what))
        return Items(np.arange(1, len(items) + 1), items, index_of(source))

    def _inputs(self, source: Any) -> Any:
        return source if type(self) is Reader else unpack(source)[0]


@attrs.frozen
class PictureReader(Reader):
    """Scales PIL images to `size`, which is (width, height). `page` is the one to read of a stack."""

    size: tuple[int, int]
    look: Look
    page: int | None = None

    def encode(self, inputs: Any, what: str) -> Array:
        from PIL import Image

        if is_picture(inputs[0]):
            return self.look.render([Picture.of(image, self.size) for image in inputs])
        if (values := arranged(as_values(inputs, what), what)).ndim != 4:
            raise InputError(f"{what} must hold images, like the training data.")
        if values.dtype.kind in "iu" and "deep" in self.look.levels:
            return self.look.render([Picture.deep(planes, self.size) for planes in values])
        pixels = scaled(values, (0, 255) if values.dtype == np.uint8 else usual_levels([values], what))
        pixels = pixels if pixels.dtype == np.uint8 else np.rint(255 * pixels).astype(np.uint8)
        return self.encode([Image.fromarray(p[0] if len(p) == 1 else np.dstack(p)) for p in pixels], what)

    def for_pictures(self) -> "PictureReader":
        return self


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
        values = arranged(
            values[None] if values.shape == self.shape[-1:] else values, what, self.channels, self.shape
        )
        if values.ndim == 2:
            return values
        extent([values], what)
        images = scaled(values, self.levels or usual_levels([values], what))
        return inverted(images) if self.invert else images

    def for_pictures(self) -> PictureReader:
        """Return the reader that makes such arrays of pictures."""
        if self.shape[:-2] not in ((1,), (3,)):
            raise InputError(f"The training items have the shape {self.shape}, which pictures do not fit.")
        levels = {"deep": self.levels, "float": self.levels} if self.levels else {}
        return PictureReader(
            (self.shape[2], self.shape[1]), Look(self.shape[0] == 1, 255, levels, self.invert)
        )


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
        found = {plain_text(name): name for name in frame}
        if absent := [name for name in self.names if plain_text(name) not in found]:
            raise InputError(f"The new rows lack the column {absent[0]!r}.")
        return [frame[found[plain_text(name)]] for name in self.names]

    def _inputs(self, source: Any) -> Any:
        import pandas as pd

        is_records = isinstance(source, list | tuple) and source and isinstance(source[0], Mapping)
        return pd.DataFrame(list(source)) if is_records else unpack(source)[0]


@attrs.frozen
class TextReader(RowReader):
    """Reads strings, or a table's `columns` joined line by line. A gap is an empty text."""

    columns: tuple[str, ...] = ("text",)

    @property
    def names(self) -> tuple[str, ...]:
        return self.columns

    def encode(self, inputs: Any, what: str) -> Array:
        columns = [inputs]
        if is_frame(inputs):
            columns = [inputs.iloc[:, 0]] if inputs.shape[1] == 1 else self.columns_of(inputs, what)
        texts = ["\n".join(map(_as_text, row)).strip() for row in zip(*columns, strict=True)]
        if len(longest := max(texts, key=len)) > MAX_TEXT_LENGTH:
            raise InputError(
                f"{what}, item {texts.index(longest) + 1}: the text has {len(longest):,} characters; "
                f"the limit is {MAX_TEXT_LENGTH:,}. Shorten it."
            )
        return np.array(texts, object)


def _as_text(cell: Any) -> str:
    if isinstance(cell, bytes) or not (np.isscalar(cell) or is_missing(cell)):
        raise InputError(f"Give each text as a string, not as {type(cell).__name__}.")
    return "" if is_missing(cell) else unicodedata.normalize("NFC", str(cell)).replace("\r\n", "\n")
