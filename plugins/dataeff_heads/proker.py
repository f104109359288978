"""ProKeR (Bendou, Ouasfi, Gripon and Boukhayma, 2025)."""

import math
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import gt, optional

from dataeff_core import Task
from dataeff_heads.models import KernelModel, Sphere, exponential_kernel
from dataeff_heads.vectors import one_hot, unit
from dataeff_heads.zero_shot import NeedsClassFeatures, ZeroShot, class_directions

_SETTINGS = {1: (3.0, 0.05), 2: (2.6, 0.05), 4: (1.5, 0.05), 8: (1.66, 0.07), 16: (1.7, 0.1)}
"""The authors' β and λ, by the number of labels per class."""
_LOGIT_SCALE = 10.0
"""The paper gives scores and no probabilities. This factor changes no prediction."""


@attrs.frozen
class ProKeR(NeedsClassFeatures):
    """Starts from the classes' names, and corrects their errors by kernel ridge regression on the labels.

    An item f gets f·T + k(f, F) (I + K/ridge)⁻¹ (Y − F·T), with k(a, b) = exp(−beta (1 − a·b)). By default,
    `beta` and `ridge` are the authors' for the nearest number of labels per class.
    """

    title: ClassVar[str] = "ProKeR"
    paper: ClassVar[str] = "Bendou, Ouasfi, Gripon and Boukhayma (2025), ProKeR"

    beta: float | None = attrs.field(default=None, validator=optional(gt(0)))
    ridge: float | None = attrs.field(default=None, validator=optional(gt(0)))

    def fit(self, task: Task) -> KernelModel:
        if not task.train:
            return ZeroShot().fit(task)
        per_class = len(task.train) / task.n_classes
        nearest = min(_SETTINGS, key=lambda size: abs(math.log(size / per_class)))
        usual_beta, usual_ridge = _SETTINGS[nearest]
        beta, ridge = self.beta or usual_beta, self.ridge or usual_ridge

        names, labelled = class_directions(task).T, unit(task.train.items)
        kernel = exponential_kernel(labelled, labelled, beta)
        errors = one_hot(task) - labelled @ names
        dual_weights = np.linalg.solve(np.eye(len(kernel)) + kernel / ridge, errors)
        return attrs.evolve(
            KernelModel.linear(Sphere(), _LOGIT_SCALE * names),
            labelled=labelled,
            sharpness=beta,
            dual_weights=_LOGIT_SCALE * dual_weights.astype(np.float32),
        )
