"""A forest of extremely randomized trees (Geurts, Ernst and Wehenkel, 2006)."""

import math
import warnings
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le, optional

from dataeff_core import Array, Likeliest, Task


@attrs.frozen(eq=False)
class Votes(Likeliest):
    forest: Any
    n_classes: int

    def probabilities(self, vectors: Array) -> Array:
        """Return the shares of the trees' votes. One more vote is split evenly, so that none is 0."""
        votes = np.full((len(vectors), self.n_classes), 1 / self.n_classes)
        votes[:, self.forest.classes_] += self.forest.n_estimators * self.forest.predict_proba(vectors)
        return np.asarray(votes / (self.forest.n_estimators + 1))


@attrs.frozen
class Forest:
    """A forest of extremely randomized trees, in which all classes weigh the same.

    Each split is the best of a random cut in each of some `columns`: by default a third of them, up to 12, or
    the square root of their number if that is more.
    """

    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    gives_features: ClassVar[bool] = False

    trees: int = attrs.field(default=100, validator=[ge(1), le(10_000)])
    columns: int | None = attrs.field(default=None, validator=optional(ge(1)))

    def fit(self, task: Task) -> Votes:
        from sklearn.ensemble import ExtraTreesClassifier

        vectors, labels = task.train.items, task.train.labels
        width = vectors.shape[1]
        columns = self.columns or max(math.isqrt(width), min(width // 3, 12))
        forest = ExtraTreesClassifier(
            self.trees, max_features=min(columns, width), class_weight="balanced", random_state=task.seed
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # one label per class is meant
            return Votes(forest.fit(vectors, labels), task.n_classes)
