"""Pools the directions and the bends of the ink's outline into one unit vector."""

import math

import torch
from torch import Tensor
from torch.nn.functional import normalize

from dataeff_contour.settings import Settings
from dataeff_contour.shapes import CANVAS


def _gaussians(centres: Tensor, sigma: float, order: int = 0) -> Tensor:
    """One row per centre: a Gaussian over the canvas, or its first or second derivative."""
    offset = (torch.arange(CANVAS, device=centres.device) - centres[:, None]) / sigma
    return torch.exp(-(offset**2) / 2) * (1, offset / sigma, (offset**2 - 1) / sigma**2)[order] / sigma


def _derivative(canvas: Tensor, sigma: float, along_x: int, along_y: int) -> Tensor:
    pixels = torch.arange(CANVAS, device=canvas.device)
    return _gaussians(pixels, sigma, along_y) @ canvas @ _gaussians(pixels, sigma, along_x).T


def _split(angle: Tensor, strength: Tensor, count: int) -> Tensor:
    """Share each pixel's strength between the two nearest of `count` directions."""
    place = angle.flatten(1)[:, None] * (count / (2 * math.pi))
    lower, strength = place.floor(), strength.flatten(1)[:, None]
    upper_share = (place - lower) * strength
    planes = angle.new_zeros(len(angle), count, CANVAS * CANVAS)
    for side, share in ((lower, strength - upper_share), (lower + 1, upper_share)):
        planes.scatter_(1, (side - count * (side / count).floor_()).long(), share)  # faster than %
    return planes


def _pool(planes: Tensor, cells: int, sigma: float, settings: Settings) -> Tensor:
    window = _gaussians((torch.arange(cells, device=planes.device) + 0.5) * CANVAS / cells - 0.5, sigma)
    pooled = (planes.view(-1, CANVAS) @ window.T).view(-1, CANVAS, cells).mT @ window.T
    pooled = pooled.reshape(len(planes), -1, cells * cells).clamp_(min=1e-12)
    energy = pooled.sum(1, keepdim=True)
    pooled = pooled / (energy + energy.mean(2, keepdim=True)) ** settings.contrast
    return normalize(pooled.flatten(1).log2_().mul_(settings.power).exp2_())  # faster than pow


def _directions(canvas: Tensor, blur: float, count: int) -> Tensor:
    dx, dy = _derivative(canvas, blur, 1, 0), _derivative(canvas, blur, 0, 1)
    return _split(torch.atan2(dy, dx), torch.hypot(dx, dy), count)


def _bends(canvas: Tensor, blur: float, count: int) -> Tensor:
    """The outline's curvature by direction: convex at stroke ends, concave inside corners and loops."""
    dx, dy, dxx, dxy, dyy = (
        _derivative(canvas, blur, *order) for order in ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
    )
    slope = dx**2 + dy**2
    bend = (dxx * dy**2 - 2 * dxy * dx * dy + dyy * dx**2) / (
        slope + 0.3 * slope.mean((1, 2), keepdim=True) + 1e-12
    )
    angle = torch.atan2(dy, dx)
    return torch.cat([_split(angle, part.relu(), count) for part in (bend, -bend)], 1)


def outline_features(canvas: Tensor, settings: Settings) -> Tensor:
    directions = _directions(canvas, settings.blur, settings.directions)
    bends = _bends(canvas, settings.bend_blur, settings.bend_directions)
    pooled = (
        _pool(directions, settings.cells, settings.pooling, settings),
        _pool(bends, settings.bend_cells, settings.bend_pooling, settings),
    )
    return torch.cat(pooled, 1) / math.sqrt(2)
