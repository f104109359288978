"""A forest of extremely randomized trees (Geurts, Ernst and Wehenkel, 2006)."""

import math
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le, optional

from dataeff_core import Array, Task
from dataeff_tables.trees import Trees

_BYTES_PER_BATCH = 2**27


@attrs.frozen
class Forest:
    """A forest of extremely randomized trees, in which all classes weigh the same.

    Each split is the best of a random cut in each of some `columns`: by default a third of them, up to 12, or
    the square root of their number if that is more.
    """

    paper: ClassVar[str] = "Geurts, Ernst and Wehenkel (2006), Extremely Randomized Trees"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    gives_features: ClassVar[bool] = False

    trees: int = attrs.field(default=100, validator=[ge(1), le(10_000)])
    columns: int | None = attrs.field(default=None, validator=optional(ge(1)))

    def fit(self, task: Task) -> Trees:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # one label per class is meant
            return Trees.of(self._grow(task), np.unique(task.train.labels), task.n_classes)

    @staticmethod
    def restore(state: Mapping[str, Array]) -> Trees:
        return Trees(**state)

    def _grow(self, task: Task) -> Iterator[Any]:
        """Yield scikit-learn's trees, grown a few at a time, since each node holds every class's share."""
        from sklearn.ensemble import ExtraTreesClassifier

        vectors, labels = task.train.items, task.train.labels
        width = vectors.shape[1]
        columns = self.columns or max(math.isqrt(width), min(width // 3, 12))
        most_nodes = 2 * len(labels)
        batch_size = max(1, _BYTES_PER_BATCH // (8 * most_nodes * task.n_classes))
        random = np.random.RandomState(task.seed)  # one stream, so that the batches change no tree
        for start in range(0, self.trees, batch_size):
            batch = ExtraTreesClassifier(
                min(batch_size, self.trees - start),
                max_features=min(columns, width),
                class_weight="balanced",
                random_state=random,
            )
            for estimator in batch.fit(vectors, labels).estimators_:
                yield estimator.tree_
