"""Numbers as labels: heads with intervals, a selector, datasets and a benchmark."""

from dataeff_core import Learner, hookimpl
from dataeff_numbers.blend import Blend
from dataeff_numbers.ridge import Ridge


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"ridge": Ridge, "blend": Blend}
