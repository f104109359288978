"""Kernel ridge regression on outline features, with distorted copies of a small training set."""

import math
from functools import cached_property

import attrs
import torch
from torch import Tensor

from dataeff_contour.features import outline_features
from dataeff_contour.settings import Settings
from dataeff_contour.shapes import distort, normalize, to_ink
from dataeff_core import Array, Task
from dataeff_core.nn import KernelRidge, in_batches

_IMAGES_AT_ONCE = 128
_FEATURES_AT_ONCE = 4096


@attrs.frozen(eq=False, slots=False)
class ContourModel:
    """Its features need no training, so the regression is solved at the first prediction."""

    task: Task
    settings: Settings

    def features(self, images: Array) -> Array:
        return self._encode(self._ink(images)).cpu().numpy()

    def predict(self, images: Array) -> Array:
        parts = self._ink(images).split(_FEATURES_AT_ONCE)
        return (
            torch.cat([self.regression.scores(self._encode(part)).argmax(1) for part in parts]).cpu().numpy()
        )

    @cached_property
    def regression(self) -> KernelRidge:
        settings, ink = self.settings, self._ink(self.task.train.images)
        copies = max(0, min(settings.copies // len(ink) - 1, settings.copies_per_image))
        if copies:
            random = torch.Generator().manual_seed(self.task.seed)
            ink = torch.cat([ink, distort(ink.repeat(copies, 1, 1), settings, random)])
        labels = torch.as_tensor(self.task.train.labels, device=self.task.device).repeat(copies + 1)
        return KernelRidge(self._encode(ink), labels, self.task.n_classes, settings.sharpness, settings.ridge)

    def _ink(self, images: Array) -> Tensor:
        return to_ink(torch.as_tensor(images, device=self.task.device))

    def _encode(self, ink: Tensor) -> Tensor:
        settings = self.settings

        def encode(part: Tensor) -> Tensor:
            views = [
                outline_features(normalize(part, view, settings.extent), settings) for view in settings.views
            ]
            return torch.cat(views, 1) / math.sqrt(len(views))

        return in_batches(encode, ink, _IMAGES_AT_ONCE)
