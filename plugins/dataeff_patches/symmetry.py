"""The eight flips and turns of a square, and the parts of a feature grid that they leave unchanged.

Every dictionary holds all eight versions of each atom. Turning an image then only moves its features
around, so invariance costs no second pass over the image.
"""

import torch
from torch import Tensor

SYMMETRIES = 8
CELLS = 4
"""The side of a feature grid."""
INVARIANCES = ("none", "mirror", "flips and turns", "flips, turns and position")
"""Each includes the one before it."""
_MIRROR, _UPSIDE_DOWN, _TRANSPOSE = 1, 2, 4


def turn(grid: Tensor, symmetry: int) -> Tensor:
    """One of the eight versions of (N, side, side, channels). The channels stay as they are."""
    axes = [axis for bit, axis in ((_MIRROR, 2), (_UPSIDE_DOWN, 1)) if symmetry & bit]
    flipped = grid.flip(axes) if axes else grid
    return flipped.transpose(1, 2) if symmetry & _TRANSPOSE else flipped


def code_orders(atoms: int) -> Tensor:
    """Row s tells from which channel each channel takes its value when the image is turned by s.

    Channels run over the two signs, within them over the symmetries, and within those over the atoms.
    """
    square = torch.arange(4).view(1, 2, 2, 1)
    versions = [turn(square, symmetry) for symmetry in range(SYMMETRIES)]
    known = [version.tolist() for version in versions]
    products = [[known.index(turn(version, s).tolist()) for version in versions] for s in range(SYMMETRIES)]
    channels = torch.arange(2 * atoms).view(2, SYMMETRIES, -1)
    return torch.stack([channels[:, sources].flatten() for sources in torch.tensor(products).argsort()])


def invariant_parts(grid: Tensor, orders: Tensor) -> list[Tensor]:
    """The grid's orthogonal projection for each of `INVARIANCES`. The last has one cell for all."""

    def averaged(part: Tensor, symmetry: int) -> Tensor:
        return (part + turn(part, symmetry).gather(3, orders[symmetry].expand(part.shape))) / 2

    mirrored = averaged(grid, _MIRROR)
    turned = averaged(averaged(mirrored, _UPSIDE_DOWN), _TRANSPOSE)
    return [grid, mirrored, turned, turned.mean((1, 2), keepdim=True)]


def folded_parts(grid: Tensor, orders: Tensor) -> list[Tensor]:
    """Vectors with the inner products of `invariant_parts`, less the cells that only repeat others."""
    whole, mirrored, turned, pooled = invariant_parts(grid, orders)
    half = CELLS // 2
    parts = whole, mirrored[:, :, :half] * 2**0.5, turned[:, :half, :half] * 2, pooled * CELLS
    return [part.flatten(1) for part in parts]


def emphasize(grid: Tensor, orders: Tensor, weights: Tensor) -> Tensor:
    """The grid whose inner products are the weighted sum of those of its invariant parts."""
    # The projections are nested, so what survives the first k of them has the sum of k weights.
    gains = weights.cumsum(0).sqrt()
    steps = gains.diff(prepend=gains.new_zeros(1)).tolist()
    result = torch.zeros_like(grid)
    for part, step in zip(invariant_parts(grid, orders), steps, strict=True):
        result.add_(part, alpha=step)
    return result
