"""Classifiers on HiGSFA's features. Each trains at its first prediction: one-shot matching needs none."""

from collections.abc import Callable
from functools import cached_property

import attrs
import torch
from torch import nn

from dataeff_core import Array, Likeliest, Recipe, Samples, Task
from dataeff_core.nn import KernelRidge, fit_network
from dataeff_higsfa.network import Network

_SHARPNESS = 1.5


@attrs.frozen(eq=False, slots=False)
class _Model:
    network: Network
    task: Task

    def features(self, images: Array) -> Array:
        return self.network.features(images)

    @cached_property
    def _classify(self) -> Callable[[Array], Array]:
        return self._train(self._encoded(self.task.train))

    def _encoded(self, samples: Samples) -> Samples:
        return Samples(self.features(samples.images), samples.labels)

    def _train(self, train: Samples) -> Callable[[Array], Array]:
        raise NotImplementedError


@attrs.frozen(eq=False, slots=False)
class SoftmaxModel(_Model, Likeliest):
    epochs: int
    min_steps: int

    def probabilities(self, images: Array) -> Array:
        return self._classify(self.features(images))

    def _train(self, train: Samples) -> Callable[[Array], Array]:
        def build() -> nn.Linear:
            layer = nn.Linear(train.images.shape[1], self.task.n_classes)
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
            return layer

        validation = self._encoded(self.task.validation) if self.task.validation else None
        task = attrs.evolve(self.task, train=train, validation=validation)
        return fit_network(
            build, task, Recipe(epochs=self.epochs, min_steps=self.min_steps, rises=4)
        ).probabilities


@attrs.frozen(eq=False, slots=False)
class RidgeModel(_Model):
    ridge: float

    def predict(self, images: Array) -> Array:
        return self._classify(self.features(images))

    def _train(self, train: Samples) -> Callable[[Array], Array]:
        centre, device = train.images.mean(0), self.task.device

        def directions(features: Array) -> torch.Tensor:
            return nn.functional.normalize(torch.as_tensor(features - centre, device=device))

        labels = torch.as_tensor(train.labels, device=device)
        regression = KernelRidge(
            directions(train.images), labels, self.task.n_classes, _SHARPNESS, self.ridge
        )
        return lambda features: regression.scores(directions(features)).argmax(1).cpu().numpy()
