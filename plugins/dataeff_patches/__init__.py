"""A learner for photographs, scans and textures. It uses no outside data."""

from typing import Any, ClassVar

import attrs

from dataeff_core import Task, hookimpl


@attrs.frozen
class Patches:
    """Two layers of patch dictionaries, learned from the training images, under ridge regression.

    Leave-one-out scores decide how much shape, colour, position and orientation count.
    """

    revision: ClassVar[int] = 2

    def fit(self, task: Task) -> Any:
        from dataeff_patches.model import fit_patches
        from dataeff_patches.settings import Settings

        return fit_patches(task, Settings())


@hookimpl
def dataeff_learners() -> dict[str, type]:
    return {"patches": Patches}
