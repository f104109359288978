"""Heads: learners on vectors, for the features of any frozen encoder."""

from dataeff_core import Learner, hookimpl
from dataeff_heads.graph import GraphHead
from dataeff_heads.kernel import Kernel
from dataeff_heads.nearest_mean import NearestMean
from dataeff_heads.probe import Probe


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"probe": Probe, "kernel": Kernel, "nearest-mean": NearestMean, "graph": GraphHead}
