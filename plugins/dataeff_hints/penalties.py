"""The mean distance over all same-class pairs of a batch (Belharbi et al. 2017, Eqs. 3 to 6)."""

from collections.abc import Mapping, Sequence
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional

from dataeff_core.nn import Effect

_STEP: dict[str, Literal["before", "after"]] = {"hint-first": "before", "hint-second": "after"}


def _pairs(activations: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    first, second = (labels[:, None] == labels).triu(1).nonzero(as_tuple=True)
    # Gradients are summed in a fixed order for index_select only on a CPU, and for indexing only on CUDA.
    if activations.is_cpu:
        return activations.index_select(0, first), activations.index_select(0, second)
    return activations[first], activations[second]


def sed(activations: Tensor, labels: Tensor) -> Tensor:
    """In a class of n, the pairs' squared distances sum to n times the scatter around its mean."""
    members = functional.one_hot(labels).to(activations.dtype)
    counts = members.sum(0)
    means = members.T @ activations / counts.clamp(min=1)[:, None]
    scatter = (activations - members @ means).square().sum(1)
    return (counts[labels] * scatter).sum() / (counts * (counts - 1) / 2).sum()


def nmd(activations: Tensor, labels: Tensor) -> Tensor:
    first, second = _pairs(activations, labels)
    return (first - second).abs().mean()


def angle(activations: Tensor, labels: Tensor) -> Tensor:
    """Through atan2, since arccos has no finite slope at equal vectors.

    A zero vector has no direction: it gets no gradient, and stands at a right angle to any other.
    """
    lengths = activations.norm(dim=1, keepdim=True)
    has_direction = lengths > 1e-12
    first, second = _pairs(has_direction * activations / lengths.where(has_direction, 1), labels)
    apart, together = (first - second).norm(dim=1), (first + second).norm(dim=1)
    return 2 * torch.atan2(apart, together.where(apart + together > 0, 1)).mean()


DISTANCES = {"sed": sed, "nmd": nmd, "as": angle}


def has_pair(labels: Tensor) -> bool:
    return len(labels.unique()) < len(labels)


class HintEffect(Effect):
    def __init__(
        self, distance: str, weight: float, layers: Sequence[str], start_epoch: int, order: str
    ) -> None:
        super().__init__()
        self._distance, self._weight, self._layers = DISTANCES[distance], weight, layers
        self.start_epoch, self.alternate = start_epoch, _STEP.get(order)

    def penalty(self, activations: Mapping[str, Tensor], targets: Tensor) -> Tensor | None:
        if not has_pair(targets):
            return None
        return (
            self._weight
            * torch.stack([self._distance(activations[name], targets) for name in self._layers]).sum()
        )
