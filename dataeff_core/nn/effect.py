"""What a regularizer does during one fit."""

from collections.abc import Mapping
from typing import Literal

from torch import Tensor, nn
from torch.nn.functional import one_hot


class Effect(nn.Module):
    """Override any of the three methods. Parameters of the module are trained with the network."""

    alternate: Literal["before", "after"] | None = None
    """None adds the penalty to the loss. Otherwise it takes its own step, with its own optimizer."""
    start_epoch: int = 1
    """The first epoch with a penalty, counted from 1."""
    unlabelled_ratio: int = 1
    """How many images `unlabelled_penalty` gets for each labelled one of the batch."""

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Change a batch. Targets are labels, or class probabilities if this or an earlier one makes them."""
        return images, targets

    def penalty(self, activations: Mapping[str, Tensor], targets: Tensor) -> Tensor | None:
        """A scalar from the activations by layer name or "logits", each (batch, units). None is no penalty.

        Targets are labels, unless this effect's own `transform` made them probabilities.
        """
        return None

    def unlabelled_penalty(self, network: nn.Module, images: Tensor) -> Tensor | None:
        """A scalar from a batch of the pool, if there is one and the regularizer says `uses_unlabelled`."""
        return None


def as_probabilities(targets: Tensor, n_classes: int) -> Tensor:
    """Targets as (batch, classes), whether they were labels or already probabilities."""
    return targets if targets.ndim == 2 else one_hot(targets, n_classes).float()
