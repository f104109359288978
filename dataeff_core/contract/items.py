"""The one place that knows the kinds of items: how to check, join, digest and prepare them.

Items travel as an array with one entry for each. Strings, bytes and arrays of unequal shapes are its objects.
"""

import hashlib
import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import ContractError

Array = NDArray[Any]
KNOWN_KINDS = ("images", "vectors", "texts")
_SKETCH_LENGTH = 256


@attrs.frozen(eq=False, kw_only=True)
class DeferredImage:
    """An image that is `read` only when its pixels are needed, so that a large folder fits in memory."""

    read: Callable[[], Array]
    key: str
    """Identifies its content."""
    shape: tuple[int, ...]
    thumbnail: Array


def is_deferred(items: Array) -> bool:
    """Return whether these items are deferred images."""
    return items.dtype.hasobject and any(isinstance(item, DeferredImage) for item in items.flat[:1])


def loaded(items: Array) -> Array:
    """Return the pixels of deferred images as float32, and any other items as they are."""
    return to_unit_floats(join_items([item.read()[None] for item in items])) if is_deferred(items) else items


def as_items(values: Any) -> Array:
    """Turn a sequence of strings, bytes or arrays into an array of items."""
    if isinstance(values, list | tuple):
        if any(isinstance(value, str | bytes) for value in values):
            return _as_objects(v if isinstance(v, str | bytes) else np.asarray(v) for v in values)
        if len({np.shape(value) for value in values}) > 1:
            return _as_objects(np.asarray(value) for value in values)
    items = np.asarray(values)
    is_text = items.dtype.kind in "SUT"
    return items.astype(object) if is_text else items


def _as_objects(items: Iterable[Any]) -> Array:
    return np.fromiter(items, object)


def kind_of(items: Array) -> str | None:
    """Return "images", "vectors" or "texts"; or None for a kind that only its dataset can name."""
    if is_deferred(items):
        return "images"
    if items.dtype.hasobject:
        begins_with_text = all(isinstance(item, str) for item in items.flat[:1])
        return "texts" if items.ndim == 1 and begins_with_text else None
    return {2: "vectors", 4: "images"}.get(items.ndim)


def check_items(name: str, items: Array, kind: str | None, like: Array) -> None:
    """Raise a ContractError unless these are items of this kind, and fit those in `like`."""
    if kind == "texts":
        if items.ndim != 1 or not all(isinstance(item, str) for item in items):
            raise ContractError(f'The {name} texts must all be strings. Give "" for a missing one.')
    elif kind and kind not in KNOWN_KINDS:
        _check_other_kind(name, items, kind)
    elif kind is None or kind_of(items) != kind or items.shape[1:] != like.shape[1:]:
        raise ContractError(
            f"The {name} items have shape {items.shape}. Give images as (N, channels, height, width), "
            "vectors as (N, D), or strings, alike in every split; images[:, None] adds the axis for grey "
            'images. Name any other kind, as in Data(..., inputs="sounds").'
        )
    elif kind == "images":
        _check_pixels(name, items)
    elif items.dtype.kind not in "biuf" or not np.isfinite(items).all():
        raise ContractError(f"The {name} vectors must be finite numbers.")


def _check_other_kind(name: str, items: Array, kind: str) -> None:
    for item in items if items.dtype.hasobject else [items]:
        is_numbers = isinstance(item, np.ndarray) and item.dtype.kind in "biufc"
        if not (is_numbers or isinstance(item, str | bytes)):
            raise ContractError(f"The {name} {kind} must be strings, bytes or arrays of numbers.")


def _check_pixels(name: str, images: Array) -> None:
    if images.dtype == np.uint8 or is_deferred(images):
        return
    if images.dtype.kind != "f":
        raise ContractError(f"The {name} images are {images.dtype}. Give uint8, or floats in [0, 1].")
    if images.size and not 0 <= images.min() <= images.max() <= 1:
        raise ContractError(
            f"The {name} images range from {images.min():g} to {images.max():g}. Scale floats to [0, 1]."
        )


def stored_alike(parts: Sequence[Array], kind: str | None = None) -> list[Array]:
    """Bring sets of items to one form, so that `np.concatenate` joins them without changing any."""
    kind = kind or kind_of(parts[0])
    if kind == "images":
        mixes_bytes_and_floats = len({part.dtype == np.uint8 for part in parts}) > 1
        if mixes_bytes_and_floats:
            return [to_unit_floats(part) if part.dtype == np.uint8 else part for part in parts]
    elif kind != "vectors":
        forms = {(part.dtype, part.shape[1:]) for part in parts}
        if len(forms) > 1:
            return [_as_objects(part) for part in parts]
    return list(parts)


def join_items(parts: Sequence[Array], kind: str | None = None) -> Array:
    """Join sets of items of one kind. Bytes and floats of images get one scale."""
    return np.concatenate(stored_alike(parts, kind))


def to_unit_floats(images: Array) -> Array:
    """Return a float32 copy in [0, 1]. Vectors keep their values."""
    copy = np.array(images, dtype=np.float32, order="C")
    if images.dtype == np.uint8 and images.ndim != 2:
        copy /= 255
    return copy


def prepared(items: Array, kind: str | None = None) -> Array:
    """Return the copy that a learner gets: float32 for images and vectors, and other kinds as they are."""
    if (kind or kind_of(items)) in ("images", "vectors") and not is_deferred(items):
        return to_unit_floats(items)
    if items.dtype.hasobject:
        return _as_objects(item.copy() if isinstance(item, np.ndarray) else item for item in items)
    return np.array(items)


def item_bytes(item: Any) -> bytes:
    """Return the content of one item."""
    if isinstance(item, DeferredImage):
        return item.key.encode()
    if isinstance(item, str):
        return item.encode("utf-8", "surrogatepass")
    return item if isinstance(item, bytes) else bytes(item.tobytes())


def item_keys(items: Array) -> list[bytes]:
    """Return 16 bytes for each item, which follow from its content alone."""
    if items.dtype.hasobject or not len(items):
        forms = [_form_of(item) for item in items]
    else:
        forms = [_form_of(items[0])] * len(items)
    return [
        hashlib.sha256(form + item_bytes(item)).digest()[:16] for form, item in zip(forms, items, strict=True)
    ]


def _form_of(item: Any) -> bytes:
    if isinstance(item, DeferredImage):
        return f"deferred{item.shape}".encode()
    return b"text" if isinstance(item, str | bytes) else f"{item.dtype}{item.shape}".encode()


def digestible(items: Array) -> Array:
    """Return numbers that stand for these items in a `fingerprint`."""
    return np.frombuffer(b"".join(item_keys(items)), np.uint8) if items.dtype.hasobject else items


def items_digest(items: Array) -> str:
    """Return a short digest of these items, in their order."""
    return fingerprint(digestible(items))


def item_shape(items: Array) -> tuple[int, ...]:
    """Return the shape that all items share, which is () for texts and for arrays of unequal shapes."""
    return tuple(items[0].shape if is_deferred(items) else items.shape[1:])


def values_per_item(items: Array) -> int:
    """Return how many numbers one item has, or 1 where the items share no shape."""
    return math.prod(item_shape(items))


def as_vectors(items: Array, kind: str | None = None) -> Array:
    """Return a plain vector for each item, for want of features: its values, or else a sketch of them."""
    if is_deferred(items):
        items = np.stack([item.thumbnail for item in items])
    if items.dtype.hasobject:
        return np.array(list(map(_sketch, items)), np.float32)
    return prepared(items, kind).reshape(len(items), -1).astype(np.float32, copy=False)


def _sketch(item: Any) -> Array:
    """Return a text's hashed trigrams at unit length; or an array's values, stretched to a fixed length."""
    if isinstance(item, np.ndarray):
        values = np.r_[item.real.ravel(), 0]
        places = np.linspace(0, len(values), _SKETCH_LENGTH)
        return np.asarray(np.interp(places, range(len(values)), values))
    text = item_bytes(item)
    trigrams = [zlib.crc32(text[start : start + 3]) % _SKETCH_LENGTH for start in range(len(text) + 1)]
    counts = np.bincount(trigrams, minlength=_SKETCH_LENGTH)
    return np.asarray(counts / np.linalg.norm(counts))
