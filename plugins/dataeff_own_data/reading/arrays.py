"""Turns arrays of any usual layout and range into images or vectors.

A whole dataset gets one scale of brightness, so that brightness can still tell classes apart.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import MAX_IMAGE_SIDE

Channels = Literal["first", "last"] | None
_USUAL_CHANNELS = (1, 3)


def arranged(
    values: Array, what: str, channels: Channels = None, like: tuple[int, ...] | None = None
) -> Array:
    """Return (N, C, H, W), or float32 (N, D). `like` is the shape that each item must have."""
    what = f"{what} has shape {values.shape}"
    if values.ndim not in (2, 3, 4) or not values.size or values.dtype.kind not in "biuf":
        raise InputError(
            f"{what} and type {values.dtype}. Give numbers as "
            "(N, D), (N, H, W), (N, H, W, C) or (N, C, H, W)."
        )
    if values.ndim == 2:
        with np.errstate(over="ignore"):
            values = values.astype(np.float32)
        if np.isinf(values).any():
            raise InputError(f"{what} and holds infinity. Give finite values.")
    else:
        values = values[:, None] if values.ndim == 3 else _channels_first(values, what, channels)
        if max(values.shape[2:]) > MAX_IMAGE_SIDE:
            raise InputError(f"{what}; the limit for an image's side is {MAX_IMAGE_SIDE}.")
    if like not in (None, values.shape[1:]):
        raise InputError(f"{what}, and other sizes than the training set, whose items are {like}.")
    return values


def _channels_first(images: Array, what: str, channels: Channels) -> Array:
    may_be_first = images.shape[1] in _USUAL_CHANNELS
    may_be_last = images.shape[3] in _USUAL_CHANNELS
    if channels is None and may_be_first == may_be_last:
        raise InputError(
            f'{what}, which leaves its layout ambiguous. Add channels="first" or channels="last".'
        )
    are_last = may_be_last if channels is None else channels == "last"
    return images.transpose(0, 3, 1, 2) if are_last else images


Levels = tuple[float, float]
"""The values of black and of white."""


def extent(arrays: Sequence[Array], where: str) -> Levels:
    """Return the least and the greatest value, and refuse any that is not finite."""
    low = float(np.min([array.min() for array in arrays]))
    high = float(np.max([array.max() for array in arrays]))
    if not np.isfinite([low, high]).all():
        raise InputError(f"{where} holds NaN or infinity. Give finite values.")
    return low, high


def usual_levels(arrays: Sequence[Array], where: str) -> Levels:
    """Return 0 to 1 or 0 to 255 where the values make fair use of that range, and else their own range."""
    low, high = extent(arrays, where)
    is_bytes = all(array.dtype == np.uint8 for array in arrays)
    if low >= 0 and 0.05 < high <= 1 + 1e-6:
        return 0, 1
    if is_bytes or (low >= 0 and 127 < high <= 255):
        return 0, 255
    return low, high if high > low else low + 1


def scaled(images: Array, levels: Levels) -> Array:
    """Scale images to [0, 1], or to uint8 where that loses nothing, so that equal pixels are equal data."""
    low, high = levels
    if images.dtype == np.uint8 and (low, high) == (0, 255):
        return images
    # A large offset would leave float32 no digits for the signal.
    shifted = images - np.float64(low) if low else images
    unit = np.clip(shifted.astype(np.float32) / np.float32(high - low), 0, 1)
    steps = np.rint(unit * 255)
    return np.asarray(steps.astype(np.uint8) if np.abs(unit * 255 - steps).max() < 1e-3 else unit)


def inverted(images: Array) -> Array:
    """Swap black and white."""
    return (255 if images.dtype == np.uint8 else 1) - images
