"""A learning curve by cross-validation, for data with no test set to spare."""

import functools
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import (
    Array,
    Bench,
    Data,
    DataInfo,
    Point,
    Samples,
    Sizes,
    Summary,
    points_field,
)
from dataeff_core.data import deal_folds
from dataeff_protocols.pool import PoolSize, draw_pool, pool_field, too_large


@attrs.frozen
class CvCurve:
    """Stratified folds; train on `sizes` items in natural class proportions; rank by balanced accuracy.

    Every item is predicted once, by the model of the fold that holds it out. A test set that came with the
    data is left alone; one that was cut from it rejoins the pool. `unlabelled` also gives the learner
    that many items of the other folds, or "all", without their labels.
    """

    title = "Cross-validated curve"
    summary: ClassVar[Summary] = Summary(
        metric="balanced_accuracy", axis="size", axis_unit="labels", also=("accuracy",), pool="unlabelled"
    )
    targets: ClassVar[tuple[str, ...]] = ("class", "number", "tags")

    sizes: Sizes = points_field((25, 50, 100, 200), key="size", least=0)
    folds: int = attrs.field(default=5, validator=attrs.validators.ge(2))
    unlabelled: PoolSize = pool_field(0)

    def cannot_take(self, info: DataInfo) -> str | None:
        return "the dataset is made for one-shot protocols" if info.extras and not info.n_test else None

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        total = info.n_train + (info.n_test if info.carved_test else 0)
        available = total * (self.folds - 1) // self.folds
        count, what = (info.grouping.count, "groups") if info.grouping else (total, "items")
        if count < self.folds:
            remedy = f"use folds={count}" if count > 1 else "it takes two or more"
            return f"{count} {what} do not fill {self.folds} folds; {remedy}"
        for name, group in info.grouping.confined.items() if info.grouping else ():
            return (
                f"all of the class {name!r} lies in the group {group!r}, so it is never both learned and "
                "tested; add items from another group, or leave the class out"
            )
        if 0 < point["size"] < len(info.strata_counts):
            return f"size {point['size']} is less than one item for each of the {len(info.classes)} classes"
        if point["size"] > available:
            return f"{self.folds} folds of {total} items leave {available} to train on, not {point['size']}"
        return too_large(self.unlabelled, available + info.n_unlabelled)

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        pool = functools.reduce(_joined, data.crossable())
        # Whole groups make unequal folds: a small one gives what it has, and the largest size takes all.
        takes_all = pool.groups is not None and point["size"] >= len(pool) * (self.folds - 1) // self.folds
        fold_of = self.assign_folds(pool, bench)
        predictions = np.empty_like(pool.labels)
        for fold in range(self.folds):
            order = _proportional_order(pool.strata, np.flatnonzero(fold_of != fold), bench)
            unlabelled = draw_pool(
                self.unlabelled, pool, fold_of != fold, data, bench, pool.select(fold_of == fold)
            )
            train = pool.select(order if takes_all else order[: point["size"]])
            fitted = bench.fit(train, n_classes=len(data.classes), unlabelled=unlabelled)
            predictions[fold_of == fold] = fitted.predict(pool.select(fold_of == fold))
        balanced_name, balanced = data.target.balanced_score(pool.labels, predictions)
        return {balanced_name: balanced, data.target.headline: data.target.score(pool.labels, predictions)}

    def assign_folds(self, pool: Samples, bench: Bench) -> Array:
        return deal_folds(pool, self.folds, bench.random("folds"))


def _joined(first: Samples, second: Samples) -> Samples:
    has_groups = first.groups is not None and second.groups is not None
    return Samples(
        np.concatenate([first.images, second.images]),
        np.concatenate([first.labels, second.labels]),
        np.concatenate([np.asarray(first.groups), np.asarray(second.groups)]) if has_groups else None,
    )


def _proportional_order(labels: Array, rows: Array, bench: Bench) -> Array:
    """An order whose every beginning has the classes' proportions, after one item of each class."""
    orders = [bench.random("class", c).permutation(rows[labels[rows] == c]) for c in np.unique(labels[rows])]
    due = [np.r_[0, (np.arange(1, len(order)) + 0.5) / len(order)] for order in orders]
    return np.concatenate(orders)[np.argsort(np.concatenate(due), kind="stable")]
