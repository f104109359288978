"""The two layers, with the expansion x → (x, |x|^0.8) between them."""

from collections.abc import Sequence

import attrs
import torch
from torch import Tensor
from torch.nn.functional import conv2d

from dataeff_core import Array
from dataeff_core.nn import exact_float32, in_batches
from dataeff_higsfa.covariances import Covariances, stream_covariances
from dataeff_higsfa.geometry import FIELD, SIDES, STRIDE, WIDTHS
from dataeff_higsfa.projection import solve

_PIXELS_PER_CHUNK = {"cpu": 64 * 28 * 28, "cuda": 4096 * 28 * 28}


@attrs.frozen(eq=False)
class Filters:
    weight: Tensor
    bias: Tensor | None
    stride: int

    @classmethod
    def of(cls, columns: Tensor, side: int, stride: int, bias: Tensor | None = None) -> "Filters":
        """From weights over patches that are laid out as (row, column, channel)."""
        weight = columns.T.reshape(columns.shape[1], side, side, -1).permute(0, 3, 1, 2)
        weight = weight.to(torch.float32, memory_format=torch.channels_last, copy=True)
        return cls(weight, None if bias is None else bias.float(), stride)

    def __call__(self, maps: Tensor) -> Tensor:
        return conv2d(maps, self.weight, self.bias, self.stride)


@attrs.frozen(eq=False)
class Network:
    """Layer 2's linear half is folded into layer 1, and so reads the pixels themselves."""

    first: Filters
    second_on_pixels: Filters
    second_on_powers: Filters
    deltas: tuple[Array, Array]

    def features(self, images: Array) -> Array:
        device = self.first.weight.device
        chunk = max(1, _PIXELS_PER_CHUNK[device.type] // (images.shape[2] * images.shape[3]))
        with exact_float32():
            return in_batches(self._forward, torch.as_tensor(images, device=device), chunk).cpu().numpy()

    def _forward(self, pixels: Tensor) -> Tensor:
        return (
            self.second_on_pixels(pixels).add_(self.second_on_powers(_power(self.first(pixels)))).flatten(1)
        )


def _power(maps: Tensor) -> Tensor:
    """|x|^0.8 in place. Three times as fast as pow, and 0 still gives 0."""
    return maps.abs_().log2_().mul_(0.8).exp2_()


def _patches(*sources: tuple[Tensor, int, int]) -> Tensor:
    """Float64 patches of several maps side by side, each map with its patch side and stride."""
    views = [
        maps.unfold(2, side, stride).unfold(3, side, stride).permute(0, 2, 3, 4, 5, 1)
        for maps, side, stride in sources
    ]
    sizes = [view[0, 0, 0].numel() for view in views]
    patches = views[0].new_empty((*views[0].shape[:3], sum(sizes)), dtype=torch.float64)
    for view, part in zip(views, patches.split(sizes, 3), strict=True):
        part.view(view.shape).copy_(view)
    return patches.flatten(1, 2)


def _linear_half(first: Tensor, channels: int) -> Tensor:
    """The matrix that takes a field of pixels to layer 1's outputs at its 4×4 positions."""
    count = FIELD * FIELD * channels
    impulses = torch.eye(count, device=first.device).view(count, FIELD, FIELD, channels).permute(0, 3, 1, 2)
    return (_patches((impulses, SIDES[0], STRIDE)) @ first).flatten(1).T


def fit_network(
    images: Array,
    labels: Array,
    threshold: float = 1.99,
    slow_features: Sequence[int] | None = None,
    shrinkage: float = 0.0,
    device: str = "cpu",
) -> Network:
    pixels = torch.as_tensor(images, device=device)
    n_slow: Sequence[int | None] = slow_features or (None, None)

    seen = stream_covariances(pixels, labels, lambda part: _patches((part, SIDES[0], STRIDE)))
    one = solve(seen, WIDTHS[0], threshold, n_slow[0], shrinkage * float(seen.total.diag().mean()))
    first = Filters.of(one.weights, SIDES[0], STRIDE, -seen.mean @ one.weights)

    # Layer 2's 400 linear inputs are functions of 121 pixels. So the covariances are summed over the pixels,
    # then moved to an orthonormal basis of those inputs' range, where variances and ridges mean the same.
    def second_patches(part: Tensor) -> Tensor:
        return _patches((part, FIELD, STRIDE**2), (_power(first(part)), SIDES[1], STRIDE))

    with exact_float32():
        seen = stream_covariances(pixels, labels, second_patches)
    n_powers = SIDES[1] ** 2 * WIDTHS[0]
    triangle = torch.linalg.qr(_linear_half(one.weights, pixels.shape[1]), mode="r")[1]
    basis = torch.block_diag(triangle, torch.eye(n_powers, device=device, dtype=torch.float64))
    moved = Covariances(basis @ seen.mean, basis @ seen.total @ basis.T, basis @ seen.within @ basis.T)
    two = solve(
        moved, WIDTHS[1], threshold, n_slow[1], shrinkage * float(moved.total.trace()) / (2 * n_powers)
    )
    weights = basis.T @ two.weights
    return Network(
        first,
        Filters.of(weights[:-n_powers], FIELD, STRIDE**2, -seen.mean @ weights),
        Filters.of(weights[-n_powers:], SIDES[1], STRIDE),
        (one.deltas.cpu().numpy(), two.deltas.cpu().numpy()),
    )
