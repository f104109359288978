"""Atoms found by k-means, and the code that they give a map."""

import attrs
import torch
from torch import Tensor
from torch.nn.functional import normalize

from dataeff_patches.grids import pool

_ROUNDING = 1e-3
"""The least threshold: flat images must not be coded by their rounding errors."""


def principal_axes(covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Variances from the largest down, and their axes as columns."""
    variances, axes = torch.linalg.eigh(covariance.cpu().double())
    return variances.flip(0).clamp(min=0).to(covariance), axes.flip(1).to(covariance)


def find_atoms(
    vectors: Tensor, axes: Tensor, orders: Tensor, count: int, rounds: int, random: torch.Generator
) -> Tensor:
    """Unit atoms by k-means that ignores sign.

    `vectors` are coordinates along the columns of `axes`, whose rows each symmetry permutes by its order.
    """
    turns = axes[orders].mT @ axes
    starts = torch.randint(len(vectors), (count // len(turns),), generator=random).to(vectors.device)
    # Noise sets apart the atoms that start from one vector, or from a blank one. It is drawn before the
    # projection, since the signs of the axes differ between processors.
    noise = torch.randn(len(starts), len(axes), generator=random).to(vectors.device) @ axes
    bases = normalize(vectors[starts] + 0.01 * noise)
    for _ in range(rounds):
        responses = vectors @ (bases @ turns).flatten(0, 1).T
        nearest = responses.abs().argmax(1, keepdim=True)
        strengths = responses.gather(1, nearest)
        sums = responses.zero_().scatter_(1, nearest, strengths).T @ vectors
        turned_back = sums.unflatten(0, (len(turns), -1)) @ turns.mT
        bases = normalize(turned_back.sum(0) + 1e-3 * bases)  # an atom that won nothing stays
    return (bases @ turns).flatten(0, 1)


@attrs.frozen(eq=False)
class Dictionary:
    """`filters` are columns. A response counts as far as it passes the threshold, each sign on its own."""

    filters: Tensor
    threshold: float

    @classmethod
    def scaled_to(cls, vectors: Tensor, filters: Tensor, deviations: float) -> "Dictionary":
        deviation = float((vectors @ filters).square().mean().sqrt())
        return cls(filters.contiguous(), max(deviations * deviation, _ROUNDING))

    def pooled_code(self, maps: Tensor, cells: int, width: float) -> Tensor:
        responses = maps @ self.filters
        above = pool((responses - self.threshold).relu_(), cells, width)
        below = pool(responses.add_(self.threshold).clamp_(max=0), cells, width).neg_()
        return torch.cat([above, below], 3)
