"""Images or vectors from an array in any of the usual layouts."""

from typing import Literal

import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.base.limits import MAX_IMAGE_SIDE
from dataeff_core.contract.samples import Array

Channels = Literal["first", "last"] | None
_USUAL_CHANNELS = (1, 3)


def arranged(
    values: Array, what: str, channels: Channels = None, like: tuple[int, ...] | None = None
) -> Array:
    """(N, C, H, W), or float32 (N, D). `like` is the shape that each item must have."""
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
    first, last = (images.shape[axis] in _USUAL_CHANNELS for axis in (1, 3))
    if channels is None and first == last:
        raise InputError(
            f'{what}, which leaves its layout ambiguous. Add channels="first" or channels="last".'
        )
    return images.transpose(0, 3, 1, 2) if channels == "last" or (channels is None and last) else images
