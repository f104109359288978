"""From images to standardized feature grids. Nothing here sees a label."""

import itertools

import torch
from torch import Tensor

from dataeff_core.nn import in_batches
from dataeff_patches.layers import TwoLayers
from dataeff_patches.settings import Settings
from dataeff_patches.symmetry import CELLS, invariant_parts
from dataeff_patches.tones import Tones

_CPU_BATCH, _GPU_BATCH = 4, 128
"""On a CPU, few enough images for their maps to stay in the cache."""
_TINY = 1e-12
_FLAT = 1e-4
"""Keeps a block that never varies, as on blank images, from being divided by zero."""


class Encoder:
    """Gives (N, CELLS, CELLS, channels). The channels come in blocks: one for each layer, and the tones.

    `orders` and `shares` have an item for each block.
    """

    def __init__(self, images: Tensor, settings: Settings, random: torch.Generator) -> None:
        self._settings = settings
        branches = (settings.shape, settings.colour, settings.detail)
        self._stages: list[TwoLayers | Tones] = [
            *(
                TwoLayers(images, b, settings, random)
                for b in branches
                if max(images.shape[2:]) >= b.needs_side
            ),
            Tones(images, settings, random),
        ]
        self.orders = [orders for stage in self._stages for orders in stage.orders]
        self.shares = [share for stage in self._stages for share in stage.shares]
        self._batch = _CPU_BATCH if images.is_cpu else _GPU_BATCH

        grids = in_batches(lambda batch: torch.cat(self._compressed(batch), 3), images, self._batch)
        self._means, self._scales = [], []
        for block, orders in zip(self.blocks(grids), self.orders, strict=True):
            # Both statistics are those of all turned images, so that turning still only moves features.
            mean = invariant_parts(block.mean(0, keepdim=True), orders)[2]
            deviations = (block - mean).square().mean((0, 1, 2))[orders].mean(0).sqrt()
            scale = 1 / (deviations + settings.deviation_floor * deviations.mean() + _FLAT)
            self._means.append(mean)
            self._scales.append(scale / (CELLS * (deviations * scale).norm() + _FLAT))

    def __call__(self, images: Tensor) -> Tensor:
        return in_batches(self._standardized, images, self._batch)

    def blocks(self, grids: Tensor) -> list[Tensor]:
        return list(grids.split([orders.shape[1] for orders in self.orders], 3))

    def _compressed(self, images: Tensor) -> list[Tensor]:
        blocks = itertools.chain.from_iterable(stage(images) for stage in self._stages)
        # This is several times faster than pow().
        return [block.add_(_TINY).log_().mul_(self._settings.power).exp_() for block in blocks]

    def _standardized(self, images: Tensor) -> Tensor:
        blocks = self._compressed(images)
        for block, mean, scale in zip(blocks, self._means, self._scales, strict=True):
            block.sub_(mean).mul_(scale)
            block.div_(torch.linalg.vector_norm(block, dim=(1, 2, 3), keepdim=True).add_(0.01))
        return torch.cat(blocks, 3)
