"""What a regularizer does during one fit."""

from collections.abc import Mapping
from typing import Literal

import attrs
from torch import Tensor, nn


@attrs.frozen
class Setup:
    """What a regularizer learns when it starts. `widths` has each layer's units, input side first."""

    widths: Mapping[str, int]
    n_classes: int
    seed: int
    device: str

    @property
    def last_layer(self) -> str:
        return list(self.widths)[-1]


class Effect(nn.Module):
    """Override `transform`, `penalty` or both. Parameters of the module are trained with the network."""

    alternate: Literal["before", "after"] | None = None
    """None adds the penalty to the loss. Otherwise it takes its own step, with its own optimizer."""
    start_epoch: int = 1
    """The first epoch with a penalty, counted from 1."""

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Change a batch. Targets come as labels, and may go back as class probabilities."""
        return images, targets

    def penalty(self, activations: Mapping[str, Tensor], targets: Tensor) -> Tensor | None:
        """A scalar from the activations by layer name, each (batch, units). None means no penalty."""
        return None
