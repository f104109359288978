"""The supervised contrastive loss (Khosla et al. 2020, Eq. 2), on a layer itself, with no projection head."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from dataeff_core.nn import Effect


class Contrast(Effect):
    def __init__(self, weight: float, temperature: float, layers: Sequence[str]) -> None:
        super().__init__()
        self._weight, self._temperature, self._layers = weight, temperature, layers

    def penalty(self, activations: Mapping[str, Tensor], targets: Tensor) -> Tensor | None:
        itself = torch.eye(len(targets), dtype=torch.bool, device=targets.device)
        partners = (targets[:, None] == targets) & ~itself
        counts = partners.sum(1)
        if not (anchors := int(counts.count_nonzero())):
            return None
        losses = []
        for name in self._layers:
            directions = functional.normalize(activations[name], eps=1e-6)
            similarities = (directions @ directions.T / self._temperature).masked_fill(itself, -torch.inf)
            of_partners = similarities.log_softmax(1).masked_fill(~partners, 0)
            losses.append(-(of_partners.sum(1) / counts.clamp(min=1)).sum() / anchors)
        return self._weight * torch.stack(losses).sum()
