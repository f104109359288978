"""Random distortions of a batch. They are drawn on the CPU, so that every device sees the same."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def random_affine(
    images: Tensor,
    random: torch.Generator,
    *,
    rotation: float = 0,
    shear: float = 0,
    scale: float = 0,
    shift: float = 0,
) -> Tensor:
    """Distort each image at random, by at most the given amounts either way.

    Angles are in degrees; `scale` and `shift` are shares of the image.
    """
    # An image spans 2 in grid_sample's coordinates.
    ranges = torch.tensor([math.radians(rotation), math.radians(shear), scale, 2 * shift, 2 * shift])
    draws = (2 * torch.rand(len(images), 5, generator=random) - 1) * ranges
    angle, lean, growth, right, down = draws.to(images.device).T
    cos, sin, slant = angle.cos() * (1 + growth), angle.sin() * (1 + growth), lean.tan()
    aspect = images.shape[2] / images.shape[3]
    rows = [cos, (cos * slant - sin) * aspect, right, sin / aspect, sin * slant + cos, down]
    matrices = torch.stack(rows, 1).view(-1, 2, 3)
    grid = functional.affine_grid(matrices, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
