"""A strong baseline from classic character recognition. It uses no outside data."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
from attrs.validators import ge, gt, le

from dataeff_core import Array, FrozenLearner, Learner, Task, hookimpl


@attrs.frozen
class Contour:
    """A learner for handwriting that compares the directions and bends of the strokes.

    It normalizes each image's shape, and classifies by kernel ridge regression. Small training sets are
    filled up to `copies` images with distorted copies.
    """

    paper: ClassVar[str] = "dataeff's own"
    params_for_check: ClassVar[Mapping[str, Any]] = {"copies": 200}

    copies: int = attrs.field(default=4000, validator=[ge(0), le(10_000)])
    ridge: float = attrs.field(default=0.003, validator=gt(0))

    def fit(self, task: Task) -> Any:
        from dataeff_contour.model import ContourModel
        from dataeff_contour.settings import Settings

        return ContourModel(task, Settings(copies=self.copies, ridge=self.ridge))


@attrs.frozen
class Outline(FrozenLearner):
    """The stroke directions and bends that `contour` measures, as features for any `head`."""

    paper: ClassVar[str] = "dataeff's own"

    def encode(self, images: Array, device: str) -> Array:
        from dataeff_contour.model import encode_images
        from dataeff_contour.settings import Settings

        return encode_images(images, Settings(), device)


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"contour": Contour, "outline": Outline}
