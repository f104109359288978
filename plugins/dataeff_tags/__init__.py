"""Tags: heads for items that have any number of labels each."""

from dataeff_core import Dataset, Learner, hookimpl
from dataeff_tags.datasets import GoEmotions, NluppBanking, NluppHotels
from dataeff_tags.kernel import TagKernel
from dataeff_tags.logistic import TagLogistic
from dataeff_tags.neighbours import MtebKnn


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {dataset.name: dataset for dataset in (GoEmotions, NluppBanking, NluppHotels)}


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"mteb-knn": MtebKnn, "tag-kernel": TagKernel, "tag-logistic": TagLogistic}
