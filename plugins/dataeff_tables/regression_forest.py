"""Forests whose leaves hold means: of numbers, or of a flag for each tag."""

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_tables.number_labels import Examples, around, error_bound
from dataeff_tables.states import PlainData
from dataeff_tables.trees import Trees

_FOLDS = 10
_MOST_ROWS, _MOST_LEAVES = 16_384, 2048
"""What one tree learns from, and may have. They bound time and memory."""
_MOST_COLUMNS = 32
_THRESHOLDS = (0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1)
"""For giving a tag. Of equally good ones, the first is taken."""


def regression_trees(
    vectors: Array, values: Array, *, count: int, columns: int | None, seed: int
) -> tuple[Trees, Array]:
    """Grow trees on values (N, outputs). Each leaves out a tenth of the rows.

    Also return each row's mean answer from the trees that left it out, or NaN if none did.
    """
    from sklearn.tree import ExtraTreeRegressor

    vectors = np.ascontiguousarray(vectors, np.float32)
    n_rows, width = vectors.shape
    columns = columns or min(math.ceil(2 * width / 3), max(_MOST_COLUMNS, math.isqrt(width)))
    n_folds = min(_FOLDS, n_rows)
    random = np.random.RandomState(seed)
    sums, n_answers = np.zeros(values.shape), np.zeros((n_rows, 1))

    def grown() -> Iterator[Any]:
        for number in range(count):
            if number % n_folds == 0:
                folds = np.array_split(random.permutation(n_rows), n_folds)
            left_out = folds[number % n_folds]
            others = np.setdiff1d(np.arange(n_rows), left_out) if n_rows > 1 else left_out
            rows = random.permutation(others)[:_MOST_ROWS]
            estimator = ExtraTreeRegressor(
                max_features=min(columns, width),
                min_samples_leaf=math.ceil(len(rows) / _MOST_LEAVES),
                random_state=random,
            )
            estimator.fit(vectors[rows], values[rows], check_input=False)
            sums[left_out] += estimator.predict(vectors[left_out], check_input=False).reshape(
                len(left_out), -1
            )
            n_answers[left_out] += 1
            yield estimator.tree_

    n_outputs = values.shape[1]
    trees = Trees.of(grown(), np.arange(n_outputs), n_outputs)
    return trees, sums / np.where(n_answers, n_answers, np.nan)


@attrs.frozen(eq=False, kw_only=True)
class NumberForest(PlainData):
    """The mean of the trees' answers, with intervals of one width."""

    trees: Trees
    centre: float
    scale: float
    errors: Array
    """The sizes of the labels' left-out errors."""

    @classmethod
    def fit(cls, task: Task, count: int, columns: int | None) -> "NumberForest":
        examples = Examples.of(task.train)
        trees, left_out = regression_trees(
            examples.vectors, examples.values[:, None], count=count, columns=columns, seed=task.seed
        )
        errors = examples.in_labels_unit(examples.values - left_out[:, 0])
        return cls(
            trees=trees, centre=examples.centre, scale=examples.scale, errors=errors[~np.isnan(errors)]
        )

    def predict(self, vectors: Array) -> Array:
        return self.centre + self.scale * self.trees.means(vectors)[:, 0]

    def intervals(self, vectors: Array, level: float) -> Array:
        return around(self.predict(vectors), error_bound(self.errors, level))


@attrs.frozen(eq=False, kw_only=True)
class TagForest(PlainData):
    """One forest for all tags."""

    trees: Trees
    tag_shares: Array
    """The share of the labelled items that has each tag, smoothed so that none is 0 or 1."""
    threshold: float
    """The share of the votes from which a tag is given. A rare tag seldom gets a majority."""

    @classmethod
    def fit(cls, task: Task, count: int, columns: int | None) -> "TagForest":
        flags = task.train.labels.astype(float)
        trees, left_out = regression_trees(
            task.train.items, flags, count=count, columns=columns, seed=task.seed
        )
        return cls(
            trees=trees,
            tag_shares=(flags.sum(axis=0) + 0.5) / (len(flags) + 1),
            threshold=_best_threshold(flags, left_out),
        )

    def predict(self, vectors: Array) -> Array:
        return self.probabilities(vectors) >= self.threshold

    def probabilities(self, vectors: Array) -> Array:
        """Return the share of the trees that vote for each tag. The tag's own share is one more vote."""
        return np.asarray((self.trees.sums(vectors) + self.tag_shares) / (len(self.trees.roots) + 1))


def _best_threshold(flags: Array, left_out: Array) -> float:
    """Return the threshold, up to one half, at which the left-out answers have the best micro F1."""
    has_answer = ~np.isnan(left_out)
    flags, left_out = flags[has_answer], left_out[has_answer]

    def f1_at(threshold: float) -> float:
        is_given = left_out >= threshold
        return float(2 * flags[is_given].sum() / max(1, flags.sum() + is_given.sum()))

    return max(_THRESHOLDS, key=f1_at)
