"""Kernel ridge regression on outline features, with distorted copies of a small training set."""

import math
from functools import cached_property

import attrs
import numpy as np
import torch
from torch import Tensor

from dataeff_contour.features import outline_features
from dataeff_contour.settings import Settings
from dataeff_contour.shapes import distort, normalize, to_ink
from dataeff_core import Array, Task
from dataeff_core.frozen import FeatureCache, encoder_key, item_keys
from dataeff_core.nn import KernelRidge, in_batches

_IMAGES_AT_ONCE = 128
_FEATURES_AT_ONCE = 10_000


@attrs.frozen(eq=False, slots=False)
class ContourModel:
    """Its features need no training, so the regression is solved at the first prediction."""

    task: Task
    settings: Settings

    def features(self, images: Array) -> Array:
        cache = FeatureCache.of(encoder_key(self.settings, without=("copies", "ridge")))
        return cache.get(
            item_keys(images), lambda rows: encode_images(images[rows], self.settings, self.task.device)
        )

    def predict(self, images: Array) -> Array:
        parts = np.array_split(images, math.ceil(len(images) / _FEATURES_AT_ONCE))
        features = (torch.as_tensor(self.features(part), device=self.task.device) for part in parts)
        return torch.cat([self.regression.scores(part).argmax(1) for part in features]).cpu().numpy()

    @cached_property
    def regression(self) -> KernelRidge:
        settings, ink = (
            self.settings,
            to_ink(torch.as_tensor(self.task.train.images, device=self.task.device)),
        )
        copies = max(0, min(settings.copies // len(ink) - 1, settings.copies_per_image))
        if copies:
            random = torch.Generator().manual_seed(self.task.seed)
            ink = torch.cat([ink, distort(ink.repeat(copies, 1, 1), settings, random)])
        labels = torch.as_tensor(self.task.train.labels, device=self.task.device).repeat(copies + 1)
        return KernelRidge(
            _encode(ink, settings), labels, self.task.n_classes, settings.sharpness, settings.ridge
        )


def encode_images(images: Array, settings: Settings, device: str) -> Array:
    return _encode(to_ink(torch.as_tensor(images, device=device)), settings).cpu().numpy()


def _encode(ink: Tensor, settings: Settings) -> Tensor:
    def encode(part: Tensor) -> Tensor:
        views = [
            outline_features(normalize(part, view, settings.extent), settings) for view in settings.views
        ]
        return torch.cat(views, 1) / math.sqrt(len(views))

    return in_batches(encode, ink, _IMAGES_AT_ONCE)
