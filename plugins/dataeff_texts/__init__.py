"""Texts: datasets, and the baseline with no pre-training."""

from dataeff_core import Learner, hookimpl


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {}
