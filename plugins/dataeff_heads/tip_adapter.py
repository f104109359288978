"""Tip-Adapter, without training (Zhang et al., 2022)."""

from typing import ClassVar

import attrs
from attrs.validators import ge, gt

from dataeff_core import Task
from dataeff_heads.models import KernelModel
from dataeff_heads.vectors import one_hot, unit
from dataeff_heads.zero_shot import NeedsClassFeatures, ZeroShot


@attrs.frozen
class TipAdapter(NeedsClassFeatures):
    """Starts from the classes' names, and adds the votes of similar labelled items.

    An item f with the labelled items F and their one-hot labels Y gets alpha · exp(−beta (1 − f·Fᵀ)) Y.
    """

    title: ClassVar[str] = "Tip-Adapter"
    paper: ClassVar[str] = "Zhang et al. (2022), Tip-Adapter"

    alpha: float = attrs.field(default=20.0, validator=ge(0))
    beta: float = attrs.field(default=2.0, validator=gt(0))

    def fit(self, task: Task) -> KernelModel:
        return attrs.evolve(
            ZeroShot().fit(task),
            labelled=unit(task.train.items),
            sharpness=self.beta,
            dual_weights=self.alpha * one_hot(task),
        )
