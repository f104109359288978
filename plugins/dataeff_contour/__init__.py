"""A strong baseline from classic character recognition. It uses no outside data."""

from typing import Any

import attrs
from attrs.validators import ge, gt, le

from dataeff_core import Learner, Task, hookimpl


@attrs.frozen
class Contour:
    """Stroke directions and bends of the shape-normalized image, classified by kernel ridge regression.

    Small training sets are filled up to `copies` images with distorted copies.
    """

    copies: int = attrs.field(default=4000, validator=[ge(0), le(10_000)])
    ridge: float = attrs.field(default=0.003, validator=gt(0))

    def fit(self, task: Task) -> Any:
        from dataeff_contour.model import ContourModel
        from dataeff_contour.settings import Settings

        return ContourModel(task, Settings(copies=self.copies, ridge=self.ridge))


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"contour": Contour}
