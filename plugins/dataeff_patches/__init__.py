"""A learner for photographs, scans and textures. It uses no outside data."""

from typing import Any, ClassVar

import attrs

from dataeff_core import Task, hookimpl


@attrs.frozen
class Patches:
    """Learns the small patterns that recur in the training images, and classifies by where they occur.

    It has two layers of patch dictionaries, under ridge regression. Leave-one-out scores decide how much
    shape, colour, position and orientation count.
    """

    paper: ClassVar[tuple[str, ...]] = (
        "dataeff's own",
        "Coates, Lee and Ng (2011)",
        "Thiry et al. (2021), patches",
    )
    revision: ClassVar[int] = 2

    def fit(self, task: Task) -> Any:
        from dataeff_patches.model import fit_patches
        from dataeff_patches.settings import Settings

        return fit_patches(task, Settings())


@hookimpl
def dataeff_learners() -> dict[str, type]:
    return {"patches": Patches}
