"""Tables: datasets, and learners that suit a few dozen rows."""

from dataeff_core import Dataset, Learner, hookimpl
from dataeff_tables.datasets import Adult, Car, Heart
from dataeff_tables.forest import Forest
from dataeff_tables.sparse_logistic import SparseLogistic


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"adult": Adult, "car": Car, "heart": Heart}


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"forest": Forest, "sparse-logistic": SparseLogistic}
