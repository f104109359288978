"""Kernel ridge regression on outline features."""

import math
from functools import cached_property

import attrs
import torch
from torch import Tensor

from dataeff_contour.features import outline_features
from dataeff_contour.settings import Settings
from dataeff_contour.shapes import distort, normalize, to_ink
from dataeff_core import Array, Task

_CHUNK = 128
_LARGEST_SYSTEM = 10_000


@attrs.frozen(eq=False, slots=False)
class ContourModel:
    """Its features need no training, so the regression is solved at the first prediction."""

    task: Task
    settings: Settings

    def features(self, images: Array) -> Array:
        return self._encode(self._ink(images)).cpu().numpy()

    def predict(self, images: Array) -> Array:
        parts = self._ink(images).split(8 * _CHUNK)
        return torch.cat([self.scores(self._encode(part)).argmax(1) for part in parts]).cpu().numpy()

    def scores(self, features: Tensor) -> Tensor:
        return torch.stack(
            [self._kernel(features, known) @ weights for known, weights in self._committee]
        ).sum(0)

    def _ink(self, images: Array) -> Tensor:
        return to_ink(torch.as_tensor(images, device=self.task.device))

    def _encode(self, ink: Tensor, random: torch.Generator | None = None) -> Tensor:
        s = self.settings

        def encode(part: Tensor) -> Tensor:
            if random and s.renormalize:
                part = distort(part, s, random)
            canvases = [normalize(part, view, s.extent) for view in s.views]
            if random and not s.renormalize:
                canvases = [distort(c, s, random) for c in canvases]
            return torch.cat([outline_features(canvas, s) for canvas in canvases], 1)

        return torch.cat([encode(part) for part in ink.split(_CHUNK)]) / math.sqrt(len(s.views))

    def _kernel(self, first: Tensor, second: Tensor) -> Tensor:
        return (first @ second.T).sub_(1).mul_(self.settings.sharpness).exp_()

    @cached_property
    def _committee(self) -> list[tuple[Tensor, Tensor]]:
        """A large set is dealt into parts with the same mix of classes, whose scores are summed."""
        ink = self._ink(self.task.train.images)
        labels = torch.as_tensor(self.task.train.labels, device=self.task.device)
        count = math.ceil(len(labels) / _LARGEST_SYSTEM)
        order = labels.argsort(stable=True)
        return [self._solve(ink[order[part::count]], labels[order[part::count]]) for part in range(count)]

    def _solve(self, ink: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        copies = max(0, min(self.settings.copies // len(ink) - 1, self.settings.copies_per_image))
        features = self._encode(ink)
        if copies:
            random = torch.Generator().manual_seed(self.task.seed)
            features = torch.cat([features, self._encode(ink.repeat(copies, 1, 1), random)])
        targets = torch.nn.functional.one_hot(labels.repeat(copies + 1), self.task.n_classes).float()
        gram = self._kernel(features, features)
        gram.diagonal().add_(self.settings.ridge)
        return features, torch.cholesky_solve(targets - targets.mean(0), torch.linalg.cholesky(gram))
