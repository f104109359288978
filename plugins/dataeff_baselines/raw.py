"""The heads for frozen features, on the data as it is."""

from typing import ClassVar

import attrs

from dataeff_core import Array, FrozenLearner


@attrs.frozen
class Raw(FrozenLearner):
    """No encoding: any `head` gets the pixels, or the vector with its columns standardized."""

    title = "Raw values"
    paper: ClassVar[str] = "dataeff's own"
    inputs: ClassVar[tuple[str, ...]] = ("images", "vectors")
    keeps_features = False
    standardizes_vectors = True

    def encode(self, images: Array, device: str) -> Array:
        return images.reshape(len(images), -1)
