"""Nearest-neighbour regression."""

from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import ge, optional

from dataeff_core import Array, Task
from dataeff_numbers.batches import in_batches, sample_rows
from dataeff_numbers.head import NumberHead
from dataeff_tables.number_labels import Examples, after_tuning, around, error_bound
from dataeff_tables.states import PlainData

_MOST_NEIGHBOURS, _MOST_LEFT_OUT = 32, 2000
_TIE_BREAKER = 1e-6


@attrs.frozen(eq=False, kw_only=True, slots=False)
class KnnModel(PlainData):
    """The mean label of the nearest labelled vectors, with intervals of one width."""

    vectors: Array
    labels: Array
    neighbours: int
    errors: Array
    """The sizes of the labels' leave-one-out errors."""

    def predict(self, vectors: Array) -> Array:
        return in_batches(
            lambda batch: self.labels[self.nearest(batch, self.neighbours)].mean(axis=1), vectors
        )

    def intervals(self, vectors: Array, level: float) -> Array:
        return around(self.predict(vectors), error_bound(self.errors, level))

    def nearest(self, vectors: Array, count: int) -> Array:
        """Return the rows of each vector's nearest labelled ones, with the nearest first."""
        queries = np.column_stack([vectors, np.zeros(len(vectors))])
        return np.asarray(self._index.kneighbors(queries, count, return_distance=False))

    @cached_property
    def _index(self) -> Any:
        from sklearn.neighbors import NearestNeighbors

        # A tiny further coordinate breaks ties by row. Otherwise rounding would, which depends on the batch.
        variance = self.vectors.var(axis=0, dtype=float).sum()
        tie_breakers = np.sqrt(np.linspace(0, _TIE_BREAKER * variance, len(self.vectors)))
        return NearestNeighbors().fit(np.column_stack([self.vectors, tie_breakers]))


@attrs.frozen
class Knn(NumberHead):
    """Predicts the mean label of the most similar labelled items.

    By default their number, `neighbours`, is the one from 1 to 32 that best predicts left-out labels.
    """

    title: ClassVar[str] = "Nearest neighbours"
    paper: ClassVar[str] = "Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning"

    neighbours: int | None = attrs.field(default=None, validator=optional(ge(1)))

    restore = KnnModel.restore

    def fit(self, task: Task) -> KnnModel:
        examples = Examples.of(task.train)
        count = len(examples.values)
        labels = examples.centre + examples.scale * examples.values
        model = KnnModel(vectors=examples.vectors, labels=labels, neighbours=1, errors=np.zeros(1))
        if count == 1:
            return model

        most = min(self.neighbours or _MOST_NEIGHBOURS, count - 1)
        rows = sample_rows(count, _MOST_LEFT_OUT)
        nearest = model.nearest(examples.vectors[rows], most + 1)
        itself_last = np.argsort(nearest == rows[:, None], axis=1, kind="stable")
        others = np.take_along_axis(nearest, itself_last[:, :most], axis=1)
        means = examples.values[others].cumsum(axis=1) / np.arange(1, most + 1)
        errors = means - examples.values[rows, None]
        best = most - 1 if self.neighbours else int(np.square(errors).sum(axis=0).argmin())
        neighbours = min(self.neighbours or best + 1, count)
        return attrs.evolve(
            model, neighbours=neighbours, errors=examples.in_labels_unit(after_tuning(errors[:, best]))
        )
