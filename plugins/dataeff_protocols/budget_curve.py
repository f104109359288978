"""Accuracy against a budget of labels, which a selector spends."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Bench, Data, DataInfo, Point, Sizes, Summary, points_field
from dataeff_protocols.pool import PoolSize, pool_field, too_large, usable_unlabelled


@attrs.frozen
class BudgetCurve:
    """A selector spends `labels` in total on a `pool` of training images, over `rounds`.

    A class may get none. The learner also gets the pool without its labels.
    """

    summary: ClassVar[Summary] = Summary(axis="labels", also=("balanced_accuracy",))
    selects: ClassVar[bool] = True

    labels: Sizes = points_field((10, 20, 50))
    pool: PoolSize = pool_field("all", least=1)
    rounds: int = attrs.field(default=1, validator=attrs.validators.ge(1))

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        available = sum(info.train_counts)
        if point["labels"] > (size := available if self.pool == "all" else self.pool):
            return f"a pool of {size} images cannot give {point['labels']} labels"
        return too_large(self.pool, available)

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        assert data.test is not None
        order = bench.fixed_random("pool").permutation(len(data.train))
        pool, n_classes = (
            data.train.select(order[: None if self.pool == "all" else self.pool]),
            len(data.classes),
        )
        train = bench.choose(pool, point["labels"], n_classes=n_classes, rounds=self.rounds)
        unlabelled = pool.images
        if data.unlabelled is not None and self.pool == "all":  # nobody can label these, but they can be used
            unlabelled = np.concatenate(
                [unlabelled, bench.fixed_random("extra").permutation(usable_unlabelled(data, data.test))]
            )
        return bench.fit(train, n_classes=n_classes, unlabelled=unlabelled, renumber=True).score(data.test)
