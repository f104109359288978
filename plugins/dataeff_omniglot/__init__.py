"""The Omniglot dataset."""

from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

from dataeff_core import Array, Data, DataInfo, Dataset, Samples, hookimpl
from dataeff_core.data import Arrays, Source, cached_arrays
from dataeff_omniglot.files import BACKGROUND_ALPHABETS, OMNIGLOT, SIDE
from dataeff_omniglot.miniature import toy_alphabets

_SPLITS = ("background", "evaluation", "run_examples", "run_queries")


@attrs.frozen
class Omniglot:
    """Omniglot: 1,623 characters of 50 alphabets, 20 drawings each (Lake, Salakhutdinov and Tenenbaum, 2015).

    The classes are the background characters, named alphabet/character. There is no test set of these
    classes; the evaluation alphabets and Lake's runs are extra splits for the one-shot protocols.
    """

    sources: ClassVar[tuple[Source, ...]] = (OMNIGLOT,)

    size: int = attrs.field(default=35, validator=[ge(4), le(SIDE)])

    def describe(self) -> DataInfo | None:
        if not OMNIGLOT.is_as_published():
            return None
        classes = tuple(
            f"{alphabet}/character{number:02}"
            for alphabet, count in BACKGROUND_ALPHABETS.items()
            for number in range(1, count + 1)
        )
        return DataInfo(
            fingerprint=OMNIGLOT.fingerprint,
            shape=(1, self.size, self.size),
            classes=classes,
            train_counts=(20,) * len(classes),
            n_test=0,
            extras=_SPLITS[1:],
        )

    def miniature(self) -> Data:
        return toy_alphabets((1, 8, 8))

    def load(self) -> Data:
        raw = OMNIGLOT.arrays()
        images = cached_arrays("omniglot-sized", [raw.fingerprint, self.size], lambda: self._resized(raw))
        splits = {
            split: Samples(images[split], raw[f"{split}_labels"], raw.by_name.get(f"{split}_runs"))
            for split in _SPLITS
        }
        train = splits.pop("background")
        return Data(raw["background_classes"], train, None, extras=splits, fingerprint=raw.fingerprint)

    def _resized(self, raw: Arrays) -> dict[str, Array]:
        """Area means. The overlaps are whole numbers, so the sums are exact on every machine."""
        new, old = np.arange(self.size)[:, None] * SIDE, np.arange(SIDE) * self.size
        overlap = np.maximum(np.minimum(new + SIDE, old + self.size) - np.maximum(new, old), 0).astype(
            np.float32
        )

        def resize(packed: Array) -> Array:
            ink = overlap @ np.unpackbits(packed, axis=2, count=SIDE).astype(np.float32) @ overlap.T
            return np.asarray((ink.astype(np.int32) * 255 + SIDE**2 // 2) // SIDE**2, np.uint8)[:, None]

        return {
            s: np.concatenate([resize(part) for part in np.array_split(raw[f"{s}_ink"], 40)]) for s in _SPLITS
        }


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"omniglot": Omniglot}
