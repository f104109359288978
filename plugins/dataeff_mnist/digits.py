"""The digits that come with scikit-learn."""

import importlib.metadata

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, Samples
from dataeff_core.data import cached_arrays, fingerprint, stream
from dataeff_mnist.mnist import DIGIT_DESCRIPTIONS, DIGITS

_TEST_PER_CLASS = 50
_COUNTS = (178, 182, 177, 183, 181, 182, 181, 179, 174, 180)


@attrs.frozen
class Digits:
    """scikit-learn's 1,797 handwritten digits at 28×28, 500 of them the test set. Needs no download."""

    sources = ()

    def describe(self) -> DataInfo:
        return DataInfo(
            fingerprint="cbdf2a0b2dbaaf9a",
            shape=(1, 28, 28),
            classes=DIGITS,
            train_counts=tuple(count - _TEST_PER_CLASS for count in _COUNTS),
            n_test=10 * _TEST_PER_CLASS,
            carved_test=True,
        )

    def load(self) -> Data:
        arrays = cached_arrays("digits", importlib.metadata.version("scikit-learn"), _enlarged)
        everything = Samples(arrays["images"], arrays["labels"])
        is_test = np.zeros(len(everything), bool)
        for label in range(10):
            members = np.flatnonzero(everything.labels == label)
            is_test[stream("digits", label).permutation(members)[:_TEST_PER_CLASS]] = True
        raw = fingerprint(arrays["raw"], arrays["labels"])
        train, test = everything.select(~is_test), everything.select(is_test)
        return Data(DIGITS, train, test, carved_test=True, fingerprint=raw, descriptions=DIGIT_DESCRIPTIONS)


def _enlarged() -> dict[str, Array]:
    from sklearn.datasets import load_digits

    digits = load_digits()
    raw = digits.images.astype(np.uint8)
    # Linear interpolation from 8 to 28 has weights in 14ths, so integers make it alike on every machine.
    centres = np.clip(4 * np.arange(28) - 5, 0, 14 * 7)
    weights = np.maximum(14 - abs(centres[:, None] - 14 * np.arange(8)), 0)
    full_ink = 16 * 14 * 14
    images = (weights @ raw.astype(np.int64) @ weights.T * 255 + full_ink // 2) // full_ink
    return {"raw": raw, "images": images.astype(np.uint8)[:, None], "labels": digits.target.astype(np.uint8)}
