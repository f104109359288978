"""The encoder `ngrams`."""

from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

from dataeff_core import Array, FrozenLearner
from dataeff_texts.ngrams import Counts, count_ngrams

_TEXTS_AT_ONCE = 4096


@attrs.frozen
class Ngrams(FrozenLearner):
    """Turns the words and runs of characters of a text into a vector for any `head`, with no download.

    Each n-gram is hashed to one of `width` places. With `names`, so are those of the classes' or tags' names,
    for a head that reads them. Joined to `sentences`, it adds the exact words that an embedding blurs.
    """

    title = "Hashed n-grams"
    paper: ClassVar[str] = "dataeff's own"
    inputs: ClassVar[tuple[str, ...]] = ("texts",)
    keeps_features = False
    head_parameters = ("head", "names")

    width: int = attrs.field(default=1024, validator=[ge(16), le(16_384)])
    names: bool = False

    @property
    def gives_class_features(self) -> bool:
        return self.names

    def encode(self, texts: Array, device: str) -> Array:
        features = np.empty((len(texts), self.width), np.float32)
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            rows = slice(start, start + _TEXTS_AT_ONCE)
            words, characters = count_ngrams(list(texts[rows]))
            sums = _hashed(words, self.width) + _hashed(characters, self.width)
            features[rows] = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)
        return features

    def encode_names(self, names: Sequence[str], device: str) -> Array:
        return self.encode(np.array([name.replace("_", " ") for name in names], object), device)


def _hashed(counts: Counts, width: int) -> Array:
    """Scale each text's 1 + log counts to unit length, and add each to its place, with its hash's sign."""
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize

    weighted = csr_array(counts.matrix, copy=True)
    weighted.data = 1 + np.log(weighted.data)
    signs = np.where(counts.keys >> 63, 1.0, -1.0)
    places = np.arange(len(signs)), (counts.keys % width).astype(np.int64)
    return np.asarray((normalize(weighted) @ csr_array((signs, places), (len(signs), width))).toarray())
