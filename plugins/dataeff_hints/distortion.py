"""Random affine distortions of a batch."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from dataeff_core.nn import Effect


class Distortion(Effect):
    def __init__(self, rotation: float, shear: float, scale: float, shift: float, seed: int) -> None:
        super().__init__()
        # An image spans 2 in grid_sample's coordinates.
        self._ranges = torch.tensor(
            [math.radians(rotation), math.radians(shear), scale, 2 * shift, 2 * shift]
        )
        self._random = torch.Generator().manual_seed(seed + 1)

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        draws = (2 * torch.rand(len(images), 5, generator=self._random) - 1) * self._ranges
        angle, shear, scale, right, down = draws.to(images.device).T
        cos, sin, slant = angle.cos() * (1 + scale), angle.sin() * (1 + scale), shear.tan()
        aspect = images.shape[2] / images.shape[3]
        rows = [cos, (cos * slant - sin) * aspect, right, sin / aspect, sin * slant + cos, down]
        grid = functional.affine_grid(
            torch.stack(rows, 1).view(-1, 2, 3), list(images.shape), align_corners=False
        )
        return functional.grid_sample(images, grid, padding_mode="border", align_corners=False), targets
