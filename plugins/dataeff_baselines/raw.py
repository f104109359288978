"""The heads for frozen features, on the data as it is."""

from typing import ClassVar

import attrs

from dataeff_core import Array, FrozenLearner


@attrs.frozen
class Raw(FrozenLearner):
    """The pixels, or the vector with its columns standardized, under any `head`."""

    title = "Raw values"
    inputs: ClassVar[tuple[str, ...]] = ("images", "vectors")
    keeps_features = False
    standardizes_vectors = True

    def encode(self, images: Array, device: str) -> Array:
        return images.reshape(len(images), -1)
