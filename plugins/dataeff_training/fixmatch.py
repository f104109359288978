"""FixMatch (Sohn et al. 2020), with distortions that keep the class of a digit as well as a photograph's."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from dataeff_core.nn import Effect, random_affine

_SHIFT = 0.125


class Consistency(Effect):
    def __init__(self, weight: float, threshold: float, ratio: int, seed: int) -> None:
        super().__init__()
        self._weight, self._threshold, self.unlabelled_ratio = weight, threshold, ratio
        # Two streams, so that the labelled batches are the same with a pool and without.
        self._for_labelled, self._for_pool = (torch.Generator().manual_seed(seed + n) for n in (1, 2))

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        return weak(images, self._for_labelled), targets

    def unlabelled_penalty(self, network: nn.Module, images: Tensor) -> Tensor | None:
        with torch.no_grad():
            confidences, guesses = network(weak(images, self._for_pool)).softmax(1).max(1)
        losses = cross_entropy(network(strong(images, self._for_pool)), guesses, reduction="none")
        return self._weight * losses.where(confidences >= self._threshold, 0).mean()


def weak(images: Tensor, random: torch.Generator) -> Tensor:
    return random_affine(images, random, shift=_SHIFT)


def strong(images: Tensor, random: torch.Generator) -> Tensor:
    """A large affine distortion, other contrast and brightness, and a grey patch of up to half the side."""
    images = random_affine(images, random, rotation=30, shear=17, scale=0.2, shift=_SHIFT)
    draws = torch.rand(5, len(images), 1, 1, 1, generator=random).to(images.device)
    contrast, brightness, side, row, column = draws
    mean = images.mean((1, 2, 3), keepdim=True)
    images = ((mean + (0.5 + contrast) * (images - mean)) * (0.5 + brightness)).clamp(0, 1)
    down, across = ((torch.arange(n, device=images.device) + 0.5) / n for n in images.shape[2:])
    covered = ((down[:, None] - row).abs() < side / 4) & ((across - column).abs() < side / 4)
    return images.masked_fill(covered, 0.5)
