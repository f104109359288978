"""A metric by block of test items, packed small: a scale, a space, and one signed byte each in base 85."""

import base64
from contextlib import suppress

import numpy as np

from dataeff_core.contract.samples import Array

BLOCKS = 32


def pack(deviations: Array) -> str:
    """Return the text for `deviations`: the blocks' values less their mean, which is the metric."""
    scale = float(f"{np.abs(deviations).max() / 126:.3g}")
    levels = np.rint(deviations / (scale or 1)).astype(np.int8)
    return f"{scale:g} {base64.b85encode(levels.tobytes()).decode()}"


def unpack(text: str) -> Array:
    """Return the deviations, or none where the text is damaged, which makes the record one without blocks."""
    scale, _, packed = text.partition(" ")
    with suppress(ValueError):
        levels = np.frombuffer(base64.b85decode(packed), np.int8)
        if len(levels) and abs(float(scale)) < 1e97:
            return np.asarray(float(scale) * (levels - levels.mean()))
    return np.empty(0)
