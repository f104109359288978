"""Accuracy against the number of labels per class (Hlynsson et al. 2019, §3.3)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Bench, Data, DataInfo, InputError, Point, Sizes, Summary, points_field
from dataeff_protocols.pool import PoolSize, draw_pool, pool_field, too_large


@attrs.frozen
class LearningCurve:
    """Draw `per_class` training and `validation` validation images per class; score on the whole test set.

    `unlabelled` also gives the learner that many training images, or "all", without their labels.
    """

    summary: ClassVar[Summary] = Summary(
        axis="per_class", axis_unit="labels per class", also=("balanced_accuracy",), pool="unlabelled"
    )

    per_class: Sizes = points_field((1, 2, 5, 10, 20, 50))
    validation: int = attrs.field(default=0, validator=attrs.validators.ge(0))
    unlabelled: PoolSize = pool_field(0)

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        count, name = min(zip(info.train_counts, info.classes, strict=True))
        needed = point["per_class"] + self.validation
        if needed <= count:
            spare = sum(info.train_counts) - self.validation * len(info.classes) + info.n_unlabelled
            return too_large(self.unlabelled, spare)
        return (
            f"class {name!r} has {count} training images, and per_class={point['per_class']} with "
            f"validation={self.validation} needs {needed}"
        )

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        assert data.test is not None
        train, validation = map(data.train.select, self.draw(data, point["per_class"], bench))
        units, held_out = (s.rows if s.groups is None else s.groups for s in (data.train, validation))
        pool = draw_pool(self.unlabelled, data.train, ~np.isin(units, held_out), data, bench, data.test)
        return bench.fit(train, validation, n_classes=len(data.classes), unlabelled=pool).score(data.test)

    def draw(self, data: Data, per_class: int, bench: Bench) -> tuple[Array, Array]:
        """One permutation per class gives training from its head and validation from its tail."""
        labels, groups = data.train.labels, data.train.groups
        orders = [
            bench.random("class", c).permutation(np.flatnonzero(labels == c))
            for c in range(len(data.classes))
        ]
        tails = orders
        if groups is not None and self.validation:
            # All classes take their validation images from the same few groups, which training then avoids.
            names, numbers = np.unique(groups, return_inverse=True)
            rank = bench.random("groups").permutation(len(names))[numbers]
            tails = [order[np.argsort(rank[order], kind="stable")] for order in orders]
        validation = np.concatenate([tail[len(tail) - self.validation :] for tail in tails])
        if groups is not None:
            is_free = ~np.isin(groups, groups[validation])
            orders = [order[is_free[order]] for order in orders]
        for name, order in zip(data.classes, orders, strict=True):
            if len(order) < per_class:
                raise InputError(
                    f"Class {name!r} has {len(order)} images outside the validation set's groups, "
                    f"and per_class={per_class} needs {per_class}."
                )
        return np.concatenate([order[:per_class] for order in orders]), validation
