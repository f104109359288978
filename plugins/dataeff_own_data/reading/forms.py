"""The other forms that a dataset's items take, for a learner that needs them so."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.base import MAX_IMAGE_SIDE
from dataeff_core.contract import Column
from dataeff_own_data.reading.columns import TableReader
from dataeff_own_data.reading.pictures import THUMBNAIL_SIZE, Original
from dataeff_own_data.reading.readers import PictureReader, Reader, texts_in


@attrs.frozen(kw_only=True)
class Form:
    """A form of the items. `convert` is given some of them and their names; `reader` reads new ones."""

    inputs: str
    reader: Reader
    convert: Callable[[Array, Array], Array]
    columns: tuple[Column, ...] = ()


def forms_of_rows(reader: TableReader) -> list[Form]:
    """Return the parts of rows with texts, for learners that cannot take them whole."""
    is_text = reader.is_text

    def values(rows: Array) -> Array:
        return np.array([json.loads(row) for row in rows], object).reshape(len(rows), len(is_text))

    def as_vectors(rows: Array, _: Array) -> Array:
        return values(rows)[:, ~is_text].astype(np.float32)

    def as_texts(rows: Array, _: Array) -> Array:
        return texts_in(list(values(rows)[:, is_text].T), "The table")

    texts = Form(inputs="texts", reader=reader.texts_alone(), convert=as_texts)
    if is_text.all():
        return [texts]
    others = reader.without_texts()
    return [Form(inputs="vectors", reader=others, convert=as_vectors, columns=others.layout), texts]


def larger_pictures(
    reader: PictureReader, originals: Mapping[Any, Original], wanted_side: int
) -> Form | None:
    """Return the pictures at the side that a learner wants, as far as the originals have more to show."""
    side = min(wanted_side, MAX_IMAGE_SIDE, max(original.side for original in originals.values()))
    if side <= max(THUMBNAIL_SIZE):
        return None
    larger = attrs.evolve(reader, size=(side, side), defers=True)

    def convert(thumbnails: Array, names: Array) -> Array:
        chosen = [originals[name] for name in names.tolist()]
        return larger.deferred([each.open for each in chosen], [each.key for each in chosen], thumbnails)

    return Form(inputs="images", reader=larger, convert=convert)
