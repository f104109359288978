"""Moves the ink onto a standard canvas by its moments, and distorts it."""

import torch
from torch import Tensor
from torch.nn import functional

from dataeff_contour.settings import Settings, View

CANVAS = 28
_LARGEST_SOURCE = 48


def to_ink(images: Tensor) -> Tensor:
    """Grey images (N, H, W), small enough that sampling the canvas skips no stroke."""
    grey = images.mean(1, keepdim=True)
    if (longest := max(grey.shape[2:])) > _LARGEST_SOURCE:
        size = [max(1, side * _LARGEST_SOURCE // longest) for side in grey.shape[2:]]
        grey = functional.interpolate(grey, size, mode="bilinear", antialias=True)
    return grey[:, 0]


def _centres(count: int, like: Tensor) -> Tensor:
    """Pixel centres in grid_sample's coordinates."""
    return (2 * torch.arange(count, device=like.device) + 1) / count - 1


def _sample(ink: Tensor, x: Tensor, y: Tensor) -> Tensor:
    grid = torch.stack(torch.broadcast_tensors(x, y), 3)
    return functional.grid_sample(ink[:, None], grid, align_corners=False)[:, 0]


def normalize(ink: Tensor, view: View, extent: float) -> Tensor:
    """Centre the ink, remove slant, fix its larger side, and move its aspect ratio towards 1."""
    _, height, width = ink.shape
    mass = (ink + 1e-7) / (ink + 1e-7).sum((1, 2), keepdim=True)
    rows, columns = mass.sum(2), mass.sum(1)
    ys, xs = _centres(height, ink) * height / 2, _centres(width, ink) * width / 2
    centre_y, centre_x = (rows * ys).sum(1, keepdim=True), (columns * xs).sum(1, keepdim=True)
    dy, dx = ys - centre_y, xs - centre_x
    yy, xx = (rows * dy**2).sum(1) + 0.1, (columns * dx**2).sum(1) + 0.1
    xy = ((mass * dx[:, None]).sum(2) * dy).sum(1)
    slant = (xy / yy).clamp(-1, 1)
    spread = torch.stack([xx - 2 * slant * xy + slant**2 * yy, yy]).sqrt()
    reach_x, reach_y = (extent * spread**view.squareness * spread.amax(0) ** (1 - view.squareness))[
        :, :, None, None
    ]
    axis = _centres(CANVAS, ink)
    y = reach_y * axis[:, None]
    x = reach_x * axis + slant[:, None, None] * y
    canvas = _sample(ink, (x + centre_x[..., None]) * 2 / width, (y + centre_y[..., None]) * 2 / height)
    return _even_out(canvas, view.evenness) if view.evenness else canvas


def _even_out(canvas: Tensor, share: float) -> Tensor:
    """Stretch rows and columns where the ink is dense, so that uneven proportions matter less."""
    axis = _centres(CANVAS, canvas)
    smooth = torch.exp(-((axis[:, None] - axis) ** 2) / (2 * 0.15**2))
    usual = torch.exp(-((axis / 0.7) ** 4))

    def places(profile: Tensor) -> Tensor:
        density = profile @ smooth + 1e-6
        density = density / density.sum(1, keepdim=True) + 0.3 / CANVAS
        target = usual / usual.sum() + 0.3 / CANVAS
        wanted = (target.cumsum(0) - target / 2)[None, :, None]
        inside = ((wanted - (density.cumsum(1) - density)[:, None]) / density[:, None]).clamp(0, 1)
        return torch.lerp(axis, inside.sum(2) * 2 / CANVAS - 1, share)

    return _sample(canvas, places(canvas.sum(1))[:, None], places(canvas.sum(2))[:, :, None])


def distort(ink: Tensor, settings: Settings, random: torch.Generator) -> Tensor:
    """A random affine map plus a smooth elastic field."""

    def noise(*shape: int) -> Tensor:
        return torch.randn(len(ink), *shape, generator=random).to(ink.device)

    _, height, width = ink.shape
    x, y = _centres(width, ink), _centres(height, ink)[:, None]
    field = settings.elastic * noise(2, settings.knots, settings.knots)
    field = functional.interpolate(field, (height, width), mode="bicubic", align_corners=True)
    field += settings.affine * (noise(2, 1, 1) * x + noise(2, 1, 1) * y) + settings.shift * noise(2, 1, 1)
    return _sample(ink, x + field[:, 0], y + field[:, 1])
