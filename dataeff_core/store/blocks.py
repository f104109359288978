"""A metric by block of test items, packed small: a scale, a space, and one signed byte each in base 85."""

import base64
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from dataeff_core.contract.samples import Array

BLOCKS = 32
_DIGITS = np.full(256, -1)
_DIGITS[[base64.b85encode(digit.to_bytes(4))[-1] for digit in range(85)]] = range(85)


def pack(deviations: Array) -> str:
    """Return the text for `deviations`: the blocks' values less their mean, which is the metric."""
    scale = float(f"{np.abs(deviations).max() / 126:.3g}")
    levels = np.rint(deviations / (scale or 1)).astype(np.int8)
    return f"{scale:g} {base64.b85encode(levels.tobytes()).decode()}"


def unpack(text: str) -> Array:
    """Return the deviations, or none where the text is damaged, which makes the record one without blocks."""
    return np.asarray(unpack_all([text])[0])


def unpack_all(texts: Sequence[str]) -> Array:
    """Return a row of deviations for each text. The rows are empty unless all are sound and of one length.

    It decodes them at once, since `base64` would take most of a large leaderboard's time.
    """
    scales, _, packed = zip(*(text.partition(" ") for text in texts), strict=True)
    padding = -len(packed[0]) % 5
    with suppress(ValueError):
        letters = np.array([each + "~" * padding for each in packed], bytes).view(np.uint8)
        digits = _DIGITS[letters].reshape(len(texts), -1, 5)
        words = digits @ 85 ** np.arange(4, -1, -1)
        factors = np.array(list(map(float, scales)))
        if digits.min() >= 0 and words.max() < 2**32 and np.abs(factors).max() < 1e97:
            levels = words.astype(">u4").view(np.int8)[:, : words.shape[1] * 4 - padding]
            values = factors[:, None] * levels
            return np.asarray(values - values.sum(1, keepdims=True) / max(1, values.shape[1]))
    return np.empty((len(texts), 0))
