"""CLAP, the class-adaptive linear probe (Silva-Rodríguez, Hajimiri, Ben Ayed and Dolz, 2024)."""

import math
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, gt

from dataeff_core import Array, Task
from dataeff_heads.models import KernelModel, Sphere
from dataeff_heads.vectors import one_hot, softmax, unit
from dataeff_heads.zero_shot import LOGIT_SCALE, NeedsClassFeatures, ZeroShot, class_directions

_MOMENTUM = 0.9


@attrs.frozen
class Clap(NeedsClassFeatures):
    """A linear classifier that learns from the labels while it is held near the classes' names.

    It starts at the names T, and minimizes the cross-entropy plus the mean over the classes of λ ‖w − t‖². A
    class's λ is its mean zero-shot probability on its own labelled items.
    """

    title: ClassVar[str] = "CLAP"
    paper: ClassVar[str] = "Silva-Rodríguez, Hajimiri, Ben Ayed and Dolz (2024), class-adaptive linear probe"

    epochs: int = attrs.field(default=300, validator=ge(0))
    learning_rate: float = attrs.field(default=0.1, validator=gt(0))

    def fit(self, task: Task) -> KernelModel:
        if not task.train:
            return ZeroShot().fit(task)
        names, points, members = class_directions(task), unit(task.train.items), one_hot(task)
        counts = members.sum(0)
        own_probabilities = (members * softmax(LOGIT_SCALE * points @ names.T)).sum(0)
        # A class without labels has nothing but its name, and is held to it in full.
        penalties = np.where(counts > 0, own_probabilities / counts.clip(1), 1).astype(np.float32)

        weights, velocity = names.copy(), np.zeros_like(names)
        for epoch in range(self.epochs):
            gradient = _cross_entropy_gradient(weights, points, members)
            gradient += 2 / len(names) * penalties[:, None] * (weights - names)
            velocity = _MOMENTUM * velocity + gradient
            rate = self.learning_rate * (1 + math.cos(math.pi * epoch / self.epochs)) / 2
            weights -= rate * velocity
        return KernelModel.linear(Sphere(), LOGIT_SCALE * unit(weights).T)


def _cross_entropy_gradient(weights: Array, points: Array, members: Array) -> Array:
    """Return the gradient of the mean cross-entropy, for weights that are scaled to unit length."""
    lengths = np.linalg.norm(weights, axis=1, keepdims=True)
    directions = weights / lengths
    errors = softmax(LOGIT_SCALE * (points @ directions.T)) - members
    errors[np.abs(errors) < 1e-20] = 0  # products of denormal numbers are very slow
    gradient = LOGIT_SCALE / len(points) * (errors.astype(points.dtype).T @ points)
    along = (gradient * directions).sum(1, keepdims=True) * directions
    return np.asarray((gradient - along) / lengths)
