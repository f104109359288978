"""Tags, of which an item has any number: heads, datasets and a benchmark."""

from dataeff_core import Dataset, Learner, Suite, hookimpl
from dataeff_tags.datasets import GoEmotions, NluppBanking, NluppHotels
from dataeff_tags.kernel import TagKernel
from dataeff_tags.logistic import TagLogistic
from dataeff_tags.neighbours import MtebKnn
from dataeff_tags.suites import SUITES


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {dataset.name: dataset for dataset in (GoEmotions, NluppBanking, NluppHotels)}


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"mteb-knn": MtebKnn, "tag-kernel": TagKernel, "tag-logistic": TagLogistic}


@hookimpl
def dataeff_suites() -> dict[str, Suite]:
    return SUITES
