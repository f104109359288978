"""Soft histograms of local colour and contrast, which normalizing a patch removes."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from dataeff_patches.dictionary import principal_axes
from dataeff_patches.grids import pool, resized, sample
from dataeff_patches.settings import Settings
from dataeff_patches.symmetry import CELLS, SYMMETRIES

_SITES = 16
_LARGEST_WINDOW = 4
_WHITENING_FLOOR, _CONTRAST_FLOOR = 0.005, 0.01
_FLAT = 1e-5
"""The variance of about one grey level."""


class Tones:
    """The bins are centred on tones that occur in the training images."""

    def __init__(self, images: Tensor, settings: Settings, random: torch.Generator) -> None:
        self._width = settings.pooling
        self._window = min(max(round(max(images.shape[2:]) / _SITES), 2), _LARGEST_WINDOW)
        tones = sample(self._tones(images), settings.dictionary_samples, random)
        self._mean = tones.mean(0)
        tones = tones - self._mean
        variances, axes = principal_axes(tones[:, 1:].T @ tones[:, 1:] / len(tones))
        self._scaling = (
            torch.block_diag(
                settings.tone_contrast * (tones[:, :1].square().mean() + _CONTRAST_FLOOR).rsqrt(),
                axes * (variances + _WHITENING_FLOOR * variances.mean() + _FLAT).rsqrt(),
            )
            / settings.tone_width
        )
        rows = torch.randint(len(tones), (settings.tones,), generator=random).to(images.device)
        self._bins = tones[rows] @ self._scaling
        self.orders = [torch.arange(settings.tones, device=images.device).expand(SYMMETRIES, -1)]
        self.shares = [settings.tone_share]

    def __call__(self, images: Tensor) -> list[Tensor]:
        tones = (self._tones(images) - self._mean) @ self._scaling
        closeness = (tones @ self._bins.T).sub_(self._bins.square().sum(1) / 2)
        # The limit keeps the weights of far bins from becoming subnormal numbers, which are slow.
        closeness.sub_(closeness.amax(3, keepdim=True)).clamp_(min=-30)
        return [pool(closeness.softmax(3), CELLS, self._width)]

    def _tones(self, images: Tensor) -> Tensor:
        """For each small window, the logarithm of its variance and then its mean colour."""
        window = self._window
        view = resized(images, _SITES * window)
        means = avg_pool2d(view, window)
        variances = (avg_pool2d(view.square(), window) - means.square()).mean(1, keepdim=True)
        return torch.cat([variances.clamp(min=0).add(_FLAT).log(), means], 1).permute(0, 2, 3, 1)
