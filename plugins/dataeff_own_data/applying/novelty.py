"""How unlike the labelled items a new one is. Each measure is scaled so that 1 is the most that is usual."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.contract import item_bytes, to_unit_floats

_USUAL_SHARE = 0.98
_TYPICAL_SHARE = 0.9
"""This share of a class's own items counts as typical of it. studies/trust.py scores changes to it."""
_LEAST_REACH = 0.05
_BATCH = 1000


def distances(these: Array, those: Array) -> Array:
    """Return the Euclidean distance of each pair of rows."""
    squares = np.square(these).sum(1)[:, None] + np.square(those).sum(1) - 2 * these @ those.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))


@attrs.frozen(eq=False)
class FeatureNovelty:
    """Novelty in the learner's features.

    The distance to a class is that to its nearest item plus that to its mean, and the nearest class counts.
    """

    features: Array
    """Of the labelled items, sorted by class."""
    labels: Array
    usual: Array
    """The largest usual distance of an item to the nearest class."""
    typical: Array
    """For each class that has labels, the largest distance at which an item is typical of it."""

    @classmethod
    def of(cls, features: Array, labels: Array) -> "FeatureNovelty":
        order = np.argsort(labels, kind="stable")
        features, labels = features[order], labels[order]
        unscaled = cls(features, labels, usual=np.array(1.0), typical=np.empty(0))
        _, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
        held_out = np.concatenate(list(unscaled._distances(features, leave_out=True)))
        # A few labels understate the largest usual distance.
        usual = np.quantile(held_out.min(1), _USUAL_SHARE, method="higher") * (1 + 3 / len(labels))
        typical = [
            np.quantile(held_out[places == place, place], _TYPICAL_SHARE, method="higher")
            for place in range(len(counts))
        ]
        return attrs.evolve(unscaled, usual=np.array(max(usual, 1e-6)), typical=np.array(typical) + 1e-6)

    def measure(self, features: Array, labels: Array) -> tuple[Array, Array]:
        """Return each item's novelty, and whether it is typical of the class that `labels` gives it."""
        classes = np.unique(self.labels)
        places = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
        to_classes = np.concatenate(list(self._distances(features)))
        is_near = to_classes[np.arange(len(labels)), places] <= self.typical[places]
        return to_classes.min(1) / self.usual, is_near & (classes[places] == labels)

    def _distances(self, features: Array, *, leave_out: bool = False) -> Iterator[Array]:
        """Yield, batch by batch, each item's distance to each class. `leave_out` is for its own features."""
        known = self.features.astype(float)
        _, starts, places, counts = np.unique(
            self.labels, return_index=True, return_inverse=True, return_counts=True
        )
        means = np.add.reduceat(known, starts) / counts[:, None]
        for start in range(0, len(features), _BATCH):
            batch = features[start : start + _BATCH].astype(float)
            to_items, to_means = distances(batch, known), distances(batch, means)
            if leave_out:
                rows = np.arange(len(batch))
                own = places[start + rows]
                to_items[rows, start + rows] = np.inf
                # Without an item, its class's mean lies n / (n - 1) times as far from it.
                to_means[rows, own] *= counts[own] / np.maximum(counts[own] - 1, 1)
            yield np.minimum.reduceat(to_items, starts, axis=1) + to_means


@attrs.frozen(eq=False)
class ImageNovelty:
    """Novelty in brightness, contrast and roughness, all three of which an encoder may overlook."""

    middle: Array
    reach: Array

    @classmethod
    def of(cls, images: Array) -> "ImageNovelty":
        found = _image_statistics(images)
        return cls(middle=(found.max(0) + found.min(0)) / 2, reach=np.ptp(found, axis=0) + _LEAST_REACH)

    def measure(self, images: Array) -> Array:
        return np.asarray((np.abs(_image_statistics(images) - self.middle) / self.reach).max(1))


def _image_statistics(images: Array) -> Array:
    found = []
    for image in images:
        pixels = to_unit_floats(image[None])
        roughness = np.abs(np.diff(pixels, prepend=pixels[..., :1])).mean()
        found.append((pixels.mean(), pixels.std(), roughness))
    return np.array(found, float)


@attrs.frozen(eq=False)
class WordingNovelty:
    """Novelty in a text's letters, for a learner that knows no language beyond the labelled texts.

    A text is unfamiliar if its share of known trigrams is under half of the least that is usual.
    """

    trigrams: Array
    """Checksums of those in the labelled texts."""
    usual_share: Array

    @classmethod
    def of(cls, texts: Array) -> "WordingNovelty":
        each = [_trigrams(text) for text in texts]
        counts = Counter(trigram for trigrams in each for trigram in trigrams)
        shares = [sum(counts[trigram] > 1 for trigram in own) / max(len(own), 1) for own in each]
        usual_share = np.quantile(shares, 1 - _USUAL_SHARE, method="lower")
        return cls(np.array(sorted(counts), np.uint32), np.asarray(usual_share))

    def measure(self, texts: Array) -> Array:
        known = set(self.trigrams.tolist())
        shares = np.array([len(own & known) / max(len(own), 1) for own in map(_trigrams, texts)])
        return np.asarray((1 - shares) / (1 - self.usual_share / 2))


def _trigrams(text: str) -> set[int]:
    padded = f" {' '.join(text.casefold().split())} "
    return {zlib.crc32(item_bytes(padded[start : start + 3])) for start in range(len(padded) - 2)}


def lack_words(texts: Array) -> Array:
    """Return which texts have no letter and no digit."""
    return np.array([re.search(r"[^\W_]", text) is None for text in texts], bool)
