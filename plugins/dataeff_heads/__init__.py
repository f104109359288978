"""Heads: learners on vectors, for the features of any frozen encoder."""

from dataeff_core import Learner, hookimpl
from dataeff_heads.consensus import Consensus
from dataeff_heads.graph import GraphHead
from dataeff_heads.kernel import Kernel
from dataeff_heads.laplacianshot import LaplacianShot
from dataeff_heads.nearest_mean import NearestMean
from dataeff_heads.poisson import Poisson
from dataeff_heads.probe import Probe
from dataeff_heads.simpleshot import SimpleShot
from dataeff_heads.soft_kmeans import SoftKMeans
from dataeff_heads.spreading import Spreading
from dataeff_heads.tim import Tim


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {
        "probe": Probe,
        "kernel": Kernel,
        "nearest-mean": NearestMean,
        "graph": GraphHead,
        "simpleshot": SimpleShot,
        "soft-kmeans": SoftKMeans,
        "spreading": Spreading,
        "poisson": Poisson,
        "tim": Tim,
        "laplacianshot": LaplacianShot,
        "consensus": Consensus,
    }
