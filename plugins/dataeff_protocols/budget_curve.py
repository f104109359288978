"""The score against a budget of labels, which a selector spends."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Bench, Data, DataInfo, Point, Samples, Sizes, Summary, points_field
from dataeff_protocols.pool import PoolSize, pool_field, too_large, usable_unlabelled


@attrs.frozen
class BudgetCurve:
    """A selector spends `labels` in total on a `pool` of training items, over `rounds`.

    Each size starts anew. A class may get none. The learner also gets the pool without its labels.
    """

    summary: ClassVar[Summary] = Summary(axis="labels", also=("balanced_accuracy",))
    selects: ClassVar[bool] = True
    targets: ClassVar[tuple[str, ...]] = ("class", "number", "tags")

    labels: Sizes = points_field((10, 20, 50), least=0)
    pool: PoolSize = pool_field("all", least=1)
    rounds: int = attrs.field(default=1, validator=attrs.validators.ge(1))

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        available = info.n_train
        if point["labels"] > (size := available if self.pool == "all" else self.pool):
            return f"a pool of {size} items cannot give {point['labels']} labels"
        return too_large(self.pool, available)

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        pool = self.shuffled_pool(data, bench)
        train = bench.choose(pool, point["labels"], n_classes=len(data.classes), rounds=self.rounds)
        return self.score(train, pool, data, bench)

    def shuffled_pool(self, data: Data, bench: Bench) -> Samples:
        order = bench.fixed_random("pool").permutation(len(data.train))
        return data.train.select(order[: None if self.pool == "all" else self.pool])

    def score(self, train: Samples, pool: Samples, data: Data, bench: Bench) -> dict[str, float]:
        assert data.test is not None
        unlabelled = pool.items
        if data.unlabelled is not None and self.pool == "all":  # nobody can label these, but they can be used
            extra = bench.fixed_random("extra").permutation(usable_unlabelled(data, data.test))
            unlabelled = np.concatenate([unlabelled, extra])
        return bench.fit(train, classes=data.classes, unlabelled=unlabelled, renumber=True).score(data.test)
