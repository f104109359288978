"""Tables: datasets, and learners that suit a few dozen rows."""

from dataeff_core import Block, Dataset, Learner, Suite, hookimpl
from dataeff_tables.columns import Columns
from dataeff_tables.datasets import Adult, Car, Heart
from dataeff_tables.forest import Forest
from dataeff_tables.letter import Letter
from dataeff_tables.sparse_logistic import SparseLogistic


@hookimpl
def dataeff_datasets() -> dict[str, type[Dataset]]:
    return {"adult": Adult, "car": Car, "heart": Heart, "letter": Letter}


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"columns": Columns, "forest": Forest, "sparse-logistic": SparseLogistic}


@hookimpl
def dataeff_suites() -> dict[str, Suite]:
    block = Block(
        datasets=("adult", "car", "heart"),
        learners=("raw", 'raw(head="kernel")', "forest", "sparse-logistic"),
        protocols="learning-curve(per_class=[2,4,8,16,32])",
        repeats=5,
    )
    return {"tables": Suite("Incomes, cars and patients: linear models, a kernel and a forest.", (block,))}
