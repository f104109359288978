"""Numbers as labels: heads with intervals, a selector, datasets and a benchmark."""

from dataeff_core import Dataset, Learner, Selector, Suite, hookimpl
from dataeff_numbers.blend import Blend
from dataeff_numbers.datasets import Abalone, Airfoil, Concrete, EmoBank, Wine
from dataeff_numbers.gaussian_process import GaussianProcess
from dataeff_numbers.knn import Knn
from dataeff_numbers.ridge import Ridge
from dataeff_numbers.suites import SUITES
from dataeff_numbers.variance_reduction import VarianceReduction


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"concrete": Concrete, "wine": Wine, "abalone": Abalone, "airfoil": Airfoil, "emobank": EmoBank}


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"ridge": Ridge, "knn": Knn, "gaussian-process": GaussianProcess, "blend": Blend}


@hookimpl
def dataeff_selectors() -> dict[str, type[Selector]]:
    return {"variance-reduction": VarianceReduction}


@hookimpl
def dataeff_suites() -> dict[str, Suite]:
    return SUITES
