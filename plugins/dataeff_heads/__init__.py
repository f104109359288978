"""Heads: learners on vectors, for the features of any frozen encoder."""

from dataeff_core import Learner, hookimpl


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {}
