"""Zero-shot classification, as in CLIP (Radford et al., 2021), and what the heads that build on it share."""

from typing import ClassVar

import attrs

from dataeff_core import Array, InputError, Task
from dataeff_heads.models import KernelModel, Sphere, restore
from dataeff_heads.vectors import unit

LOGIT_SCALE = 100.0
"""CLIP's factor from cosines to logits."""


class NeedsClassFeatures:
    """The traits of a head that starts from the encoded names of the classes."""

    __slots__ = ()

    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_class_features: ClassVar[bool] = True
    needs_class_features: ClassVar[bool] = True

    restore = staticmethod(restore)


def class_directions(task: Task) -> Array:
    """Return the class features at unit length, (classes, features)."""
    if task.class_features is None:
        raise InputError("This head needs the encoded names of the classes. Give its encoder names=True.")
    return unit(task.class_features)


@attrs.frozen
class ZeroShot(NeedsClassFeatures):
    """Gives each item the class whose encoded name is closest, by cosine. It ignores the labels."""

    title: ClassVar[str] = "Zero-shot"
    paper: ClassVar[str] = "Radford et al. (2021), CLIP"

    def fit(self, task: Task) -> KernelModel:
        return KernelModel.linear(Sphere(), LOGIT_SCALE * class_directions(task).T)
