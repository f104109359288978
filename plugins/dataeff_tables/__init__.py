"""Tables: datasets, and learners that suit a few dozen rows."""

from dataeff_core import Learner, hookimpl


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {}
