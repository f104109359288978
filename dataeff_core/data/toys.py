"""Tiny made-up datasets."""

import numpy as np

from dataeff_core.base.seeding import stream
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.items import as_items
from dataeff_core.contract.samples import Samples
from dataeff_core.contract.targets import target_named

_WORDS = np.array([
    "cat", "dog", "horse", "sheep", "red", "green", "blue", "white",
    "rain", "snow", "wind", "fog", "bread", "rice", "soup", "cake",
])  # fmt: skip


def toy_samples(
    name: str, n_classes: int, per_class: int, shape: tuple[int, ...], signal: float = 0.7
) -> Samples:
    """Make images, vectors or, with the shape (), texts. Each class is a pattern of blocks under noise."""
    if not shape:  # texts, whose words are the bright places of a vector
        vectors = toy_samples(name, n_classes, per_class, (len(_WORDS),), signal)
        return Samples(
            as_items([" ".join(_WORDS[np.argsort(-row)[:7]]) for row in vectors.items]), vectors.labels
        )
    if len(shape) == 1:
        grey = toy_samples(name, n_classes, per_class, (1, 1, *shape), signal)
        return Samples(grey.for_learner().images[:, 0, 0], grey.labels)
    channels, height, width = shape
    patterns = stream("patterns", n_classes).rand(n_classes, channels, 4, 4) > 0.6
    patterns = patterns[:, :, np.arange(height) * 4 // height][..., np.arange(width) * 4 // width]
    labels = np.tile(np.arange(n_classes), per_class)
    images = signal * patterns[labels] + (1 - signal) * stream(name).rand(len(labels), *shape)
    return Samples((255 * images).astype(np.uint8), labels)


def toy_data(n_classes: int, per_class: int, shape: tuple[int, ...], target: str = "class") -> Data:
    """Make a dataset whose test items are mostly noise, so that any change to a model shows."""
    train, validation = (
        toy_samples(name, n_classes, count, shape) for name, count in (("train", per_class), ("held", 4))
    )
    test = toy_samples("test", n_classes, 16, shape, signal=0.15)
    kind = target_named(target)
    train, test, validation = (
        Samples(split.items, kind.from_classes(split.labels, n_classes))
        for split in (train, test, validation)
    )
    names = [str(number) for number in range(len(kind.counts(train.labels, n_classes)))]
    return Data(names, train, test, validation, target=kind)
