"""Heads: learners on vectors, for the features of any frozen encoder."""

from dataeff_core import Learner, hookimpl
from dataeff_heads.adapter import Adapter
from dataeff_heads.clap import Clap
from dataeff_heads.consensus import Consensus
from dataeff_heads.graph import GraphHead
from dataeff_heads.kernel import Kernel
from dataeff_heads.laplacianshot import LaplacianShot
from dataeff_heads.nearest_mean import NearestMean
from dataeff_heads.poisson import Poisson
from dataeff_heads.probe import Probe
from dataeff_heads.proker import ProKeR
from dataeff_heads.simpleshot import SimpleShot
from dataeff_heads.soft_kmeans import SoftKMeans
from dataeff_heads.spreading import Spreading
from dataeff_heads.tim import Tim
from dataeff_heads.tip_adapter import TipAdapter
from dataeff_heads.zero_shot import ZeroShot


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
        "zero-shot": ZeroShot,
        "tip-adapter": TipAdapter,
        "proker": ProKeR,
        "clap": Clap,
        "adapter": Adapter,
    }
