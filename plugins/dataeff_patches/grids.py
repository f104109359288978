"""Operations on batches of square maps, (N, side, side, channels)."""

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional


def resized(images: Tensor, side: int) -> Tensor:
    """Images (N, C, H, W), stretched to a square: only a square can be turned onto itself."""
    if images.shape[2:] == (side, side):
        return images
    return functional.interpolate(images, (side, side), mode="bilinear", antialias=True)


def patches(images: Tensor, size: int, stride: int) -> Tensor:
    """A map of the patches of (N, C, side, side), each as (C, size, size) in a row."""
    padded = functional.pad(images, [(size - stride) // 2] * 4, mode="replicate")
    return padded.unfold(2, size, stride).unfold(3, size, stride).permute(0, 2, 3, 1, 4, 5).flatten(3)


@lru_cache(maxsize=64)
def _windows(side: int, cells: int, width: float, device: torch.device) -> Tensor:
    places, centres = ((torch.arange(count) + 0.5) / count for count in (side, cells))
    windows = (-(((places - centres[:, None]) / width) ** 2) / 2).softmax(1)
    # The far tails would make subnormal numbers, which are slow on many processors.
    return windows.masked_fill(windows < 1e-6, 0).to(device)


def pool(maps: Tensor, cells: int, width: float) -> Tensor:
    """Gaussian means on a coarser grid. `width` is their deviation, in sides of the map."""
    count, side, _, channels = maps.shape
    windows = _windows(side, cells, width, maps.device)
    rows = torch.bmm(windows.expand(count, -1, -1), maps.reshape(count, side, -1))
    both = torch.bmm(windows.expand(count * cells, -1, -1), rows.view(-1, side, channels))
    return both.view(count, cells, cells, channels)


def sample(maps: Tensor, count: int, random: torch.Generator) -> Tensor:
    """At most `count` of the vectors, from any image and place."""
    vectors = maps.flatten(0, 2)
    return vectors[torch.randperm(len(vectors), generator=random)[:count].to(vectors.device)]
