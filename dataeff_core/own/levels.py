"""One scale of brightness for a whole dataset, so that brightness can still tell classes apart."""

from collections.abc import Sequence

import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.contract.samples import Array

Levels = tuple[float, float]
"""The values of black and of white."""


def extent(arrays: Sequence[Array], where: str) -> Levels:
    low, high = float(np.min([a.min() for a in arrays])), float(np.max([a.max() for a in arrays]))
    if not np.isfinite([low, high]).all():
        raise InputError(f"{where} holds NaN or infinity. Give finite values.")
    return low, high


def usual_levels(arrays: Sequence[Array], where: str) -> Levels:
    """0 to 1 or 0 to 255 where the values make fair use of that range, and otherwise their own range."""
    low, high = extent(arrays, where)
    is_bytes = all(array.dtype == np.uint8 for array in arrays)
    if low >= 0 and 0.05 < high <= 1 + 1e-6:
        return 0, 1
    if is_bytes or (low >= 0 and 127 < high <= 255):
        return 0, 255
    return low, high if high > low else low + 1


def scaled(images: Array, levels: Levels) -> Array:
    """uint8 wherever that loses nothing, so that the same pixels are the same data in any type."""
    low, high = levels
    if images.dtype == np.uint8 and (low, high) == (0, 255):
        return images
    # A large offset would leave float32 no digits for the signal.
    shifted = images - np.float64(low) if low else images
    unit = np.clip(shifted.astype(np.float32) / np.float32(high - low), 0, 1)
    steps = np.rint(unit * 255)
    return np.asarray(steps.astype(np.uint8) if np.abs(unit * 255 - steps).max() < 1e-3 else unit)


def inverted(images: Array) -> Array:
    return (255 if images.dtype == np.uint8 else 1) - images
