"""Effects that change a batch. They draw on the CPU, so that every device sees the same batches."""

import numpy as np
import torch
from torch import Tensor

from dataeff_core import Array
from dataeff_core.nn import Effect, as_probabilities


class Cropping(Effect):
    """A random crop of the image padded with its reflection, as Zagoruyko and Komodakis (2016) take it."""

    def __init__(self, padding: int, flip: bool, seed: int) -> None:
        super().__init__()
        self._padding, self._flip, self._random = padding, flip, np.random.RandomState(seed)

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        count, channels, height, width = images.shape
        rows, columns = self._windows(count, height), self._windows(count, width)
        if self._flip:
            columns = np.where(self._random.rand(count, 1) < 0.5, columns[:, ::-1], columns)
        pixels = torch.as_tensor(rows[:, :, None] * width + columns[:, None, :], device=images.device)
        cropped = images.flatten(2).gather(2, pixels.long().view(count, 1, -1).expand(-1, channels, -1))
        return cropped.view(images.shape), targets

    def _windows(self, count: int, side: int) -> Array:
        padded = np.pad(np.arange(side), self._padding, "reflect")
        starts = self._random.randint(2 * self._padding + 1, size=(count, 1))
        return np.asarray(padded[starts + np.arange(side)])


class Mixing(Effect):
    """Zhang et al. (2018): one share for the batch, and partners from a shuffle of it."""

    def __init__(self, alpha: float, n_classes: int, seed: int) -> None:
        super().__init__()
        self._alpha, self._n_classes, self._random = alpha, n_classes, np.random.RandomState(seed)

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        share = self._random.beta(self._alpha, self._alpha)
        share = min(share, 1 - share)  # the same blends, but each stays nearest to its own label
        partners = torch.as_tensor(self._random.permutation(len(images)), device=images.device)
        targets = as_probabilities(targets, self._n_classes)
        return images.lerp(images[partners], share), targets.lerp(targets[partners], share)


class Smoothing(Effect):
    def __init__(self, amount: float, n_classes: int) -> None:
        super().__init__()
        self._amount, self._n_classes = amount, n_classes

    def transform(self, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        kept = (1 - self._amount) * as_probabilities(targets, self._n_classes)
        return images, kept + self._amount / self._n_classes
