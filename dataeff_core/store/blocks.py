"""A metric by block of test items, packed small: a scale, a space, and one signed byte each in base 85."""

import base64
from contextlib import suppress

import numpy as np

from dataeff_core.contract.samples import Array

BLOCKS = 32


def pack(deviations: Array) -> str:
    """`deviations` are the blocks' values less their mean, which is the metric."""
    scale = float(f"{np.abs(deviations).max() / 126:.3g}")
    levels = np.rint(deviations / (scale or 1)).astype(np.int8)
    return f"{scale:g} {base64.b85encode(levels.tobytes()).decode()}"


def unpack(text: str) -> Array:
    """Empty where the text is damaged, which makes the record one without blocks."""
    scale, _, levels = text.partition(" ")
    with suppress(ValueError):
        values = float(scale) * np.frombuffer(base64.b85decode(levels), np.int8)
        if len(values) and np.abs(values).max() < 1e100:
            return np.asarray(values - values.mean())
    return np.empty(0)
