"""A forest of extremely randomized trees (Geurts, Ernst and Wehenkel, 2006)."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le, optional

from dataeff_core import Array, Task
from dataeff_tables.regression_forest import NumberForest, TagForest
from dataeff_tables.trees import Trees

_BYTES_PER_BATCH = 2**27
_Model = Trees | NumberForest | TagForest


def _class_forest(task: Task, count: int, columns: int | None) -> Trees:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # one label per class is meant
        return Trees.of(_class_trees(task, count, columns), np.unique(task.train.labels), task.n_classes)


def _class_trees(task: Task, count: int, columns: int | None) -> Iterator[Any]:
    """Yield scikit-learn's trees, grown a few at a time, since each node holds every class's share."""
    from sklearn.ensemble import ExtraTreesClassifier

    vectors, labels = task.train.items, task.train.labels
    width = vectors.shape[1]
    columns = columns or max(math.isqrt(width), min(width // 3, 12))
    most_nodes = 2 * len(labels)
    batch_size = max(1, _BYTES_PER_BATCH // (8 * most_nodes * task.n_classes))
    random = np.random.RandomState(task.seed)  # one stream, so that the batches change no tree
    for start in range(0, count, batch_size):
        batch = ExtraTreesClassifier(
            min(batch_size, count - start),
            max_features=min(columns, width),
            class_weight="balanced",
            random_state=random,
        )
        for estimator in batch.fit(vectors, labels).estimators_:
            yield estimator.tree_


_FIT_BY_TARGET: Mapping[str, Callable[[Task, int, int | None], _Model]] = {
    "class": _class_forest,
    "number": NumberForest.fit,
    "tags": TagForest.fit,
}
_MODEL_BY_OWN_ARRAY: Mapping[str, type[_Model]] = {
    "roots": Trees,
    "errors": NumberForest,
    "tag_shares": TagForest,
}


@attrs.frozen
class Forest:
    """A forest of extremely randomized trees, whose answers are averaged.

    Each split is the best of a random cut in each of some `columns`. For classes, which all weigh the same,
    they are by default a third of the columns, up to 12; for numbers and tags two thirds, up to 32. If the
    square root of their number is more, it is that.
    """

    paper: ClassVar[str] = "Geurts, Ernst and Wehenkel (2006), Extremely Randomized Trees"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    targets: ClassVar[tuple[str, ...]] = tuple(_FIT_BY_TARGET)
    gives_features: ClassVar[bool] = False

    trees: int = attrs.field(default=100, validator=[ge(1), le(10_000)])
    columns: int | None = attrs.field(default=None, validator=optional(ge(1)))

    def fit(self, task: Task) -> _Model:
        return _FIT_BY_TARGET[task.target](task, self.trees, self.columns)

    @staticmethod
    def restore(state: Mapping[str, Array]) -> _Model:
        for name, model in _MODEL_BY_OWN_ARRAY.items():
            if name in state:
                return model.restore(state)
        raise ValueError("the forest has no trees")
