"""The score along one trajectory of a selector, as the literature on active learning reports it."""

import attrs
from attrs.validators import ge, optional

from dataeff_core import Bench, Data, DataInfo, Point, Sizes, Summary, points_field
from dataeff_protocols.budget_curve import BudgetCurve
from dataeff_protocols.pool import PoolSize, pool_field


@attrs.frozen
class ActiveCurve:
    """One trajectory: a selector picks `start` items of a `pool`, then `step` more in each round.

    By default it starts with as many labels as classes, and doubles. The sizes are `labels` in all, or
    `per_class`: by default 1, 2, 4, 8 and 16. A size between two rounds takes the first picks of the later
    one, so smaller sets lie within larger ones. Numbers and tags count as one class here.
    """

    selects = True
    targets = ("class", "number", "tags")

    labels: Sizes | None = points_field(None, least=0)
    per_class: Sizes | None = points_field(None, least=0)
    start: int | None = attrs.field(default=None, validator=optional(ge(1)))
    step: int | None = attrs.field(default=None, validator=optional(ge(1)))
    pool: PoolSize = pool_field("all", least=1)

    def __attrs_post_init__(self) -> None:
        if self.labels and self.per_class:
            raise ValueError("give labels or per_class, not both")
        if not self.labels:
            object.__setattr__(self, "per_class", self.per_class or (1, 2, 4, 8, 16))

    @property
    def summary(self) -> Summary:
        axis, unit = ("labels", None) if self.labels else ("per_class", "labels per class")
        return Summary(axis=axis, axis_unit=unit, also=("balanced_accuracy",))

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        return BudgetCurve(pool=self.pool).cannot_draw(
            info, {"labels": _total(point, len(info.strata_counts))}
        )

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        budget, n_classes = BudgetCurve(pool=self.pool), len(data.classes)
        n_strata = data.target.n_strata(n_classes)
        pool = budget.shuffled_pool(data, bench)
        count = _total(point, n_strata)
        totals = [self.start or n_strata]
        while totals[-1] < min(count, len(pool)):
            totals.append(totals[-1] + (self.step or totals[-1]))
        chosen = bench.choose(pool, min(totals[-1], len(pool)), n_classes=n_classes, rounds=totals[:-1])
        return budget.score(chosen.select(slice(count)), pool, data, bench)


def _total(point: Point, n_strata: int) -> int:
    return int(point["labels"] if "labels" in point else point["per_class"] * n_strata)
