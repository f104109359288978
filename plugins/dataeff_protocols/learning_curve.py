"""Accuracy against the number of labels per class (Hlynsson et al. 2019, §3.3)."""

from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le, lt

from dataeff_core import (
    Array,
    Bench,
    Data,
    DataInfo,
    InputError,
    Point,
    Samples,
    Sizes,
    Summary,
    Target,
    points_field,
)
from dataeff_core.data import notices
from dataeff_protocols.conditions import (
    CLEAN,
    among,
    count_strangers,
    in_long_tail,
    known_classes,
    with_copies,
    with_wrong_labels,
)
from dataeff_protocols.pool import PoolSize, draw_pool, pool_field, too_large


@attrs.frozen
class LearningCurve:
    """Draw `per_class` training and `validation` validation items per class; score on the whole test set.

    `unlabelled` also gives the learner that many training items, or "all", without their labels. With
    numbers or tags, both counts are of labelled items in all.

    The conditions corrupt the data. `noise` is the share of wrong labels. With `tail`, the pool's classes
    fall off to that many times fewer. `strangers` is the share of the classes that only the pool has. With
    `copies`, the pool has that many times fewer items, each that many times.

    With `control`, the strangers are not in the pool either. That is the same task on clean data.
    """

    summary: ClassVar[Summary] = Summary(
        axis="per_class",
        axis_unit="labels per class",
        also=("balanced_accuracy",),
        pool="unlabelled",
        conditions=CLEAN,
    )
    targets: ClassVar[tuple[str, ...]] = ("class", "number", "tags")
    _allows_fewer: ClassVar[bool] = False

    per_class: Sizes = points_field((1, 2, 5, 10, 20, 50), least=0)
    validation: int = attrs.field(default=0, validator=ge(0))
    unlabelled: PoolSize = pool_field(0)
    noise: float = attrs.field(default=0.0, validator=[ge(0), lt(1)])
    tail: float = attrs.field(default=1.0, validator=ge(1))
    strangers: float = attrs.field(default=0.0, validator=[ge(0), lt(1)])
    copies: int = attrs.field(default=1, validator=[ge(1), le(10_000)])
    control: bool = False

    def cannot_take(self, info: DataInfo) -> str | None:
        if not info.target.is_stratified and (self.noise or self.strangers or self.tail > 1):
            return f"noise, tail and strangers act on classes, and the labels are {info.target.plural}"
        if not self.unlabelled and (self.tail > 1 or self.copies > 1):
            notices.warning('tail and copies change only the pool, and there is none. Add unlabelled="all".')
        if self.strangers and len(info.classes) - count_strangers(self.strangers, len(info.classes)) < 2:
            return (
                f"strangers={self.strangers:g} would leave fewer than two of its {len(info.classes)} classes"
            )
        return info.lacks_test_set()

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        count, name = min(zip(info.strata_counts, _strata_names(info.target, info.classes), strict=True))
        needed = point["per_class"] + self.validation
        if needed <= count:
            spare = info.n_train - self.validation * len(info.strata_counts) + info.n_unlabelled
            return too_large(self.unlabelled, spare)
        return (
            f"{name} has {count} training items, and per_class={point['per_class']} with "
            f"validation={self.validation} needs {needed}"
        )

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        assert data.test is not None
        train, validation = map(data.train.select, self.draw(data, point["per_class"], bench))
        pool, test, classes = self._pool(data, validation, bench), data.test, data.classes
        if self.strangers:
            known = known_classes(self.strangers, len(classes), bench)
            train, validation, test = (among(samples, known) for samples in (train, validation, test))
            classes = tuple(classes[label] for label in known)
        if self.noise and train:
            train = with_wrong_labels(train, self.noise, len(classes), bench)
            validation = validation and with_wrong_labels(validation, self.noise, len(classes), bench)
        # Wrong labels can leave a class without any.
        return bench.fit(train, validation, classes=classes, unlabelled=pool, renumber=self.noise > 0).score(
            test
        )

    def _pool(self, data: Data, validation: Samples, bench: Bench) -> Array | None:
        units, held_out = (s.rows if s.groups is None else s.groups for s in (data.train, validation))
        allowed = ~np.isin(units, held_out)
        if self.tail > 1:
            allowed &= in_long_tail(data, self.tail, bench)
        if self.strangers and self.control:
            allowed &= np.isin(data.train.labels, known_classes(self.strangers, len(data.classes), bench))
        pool = draw_pool(self.unlabelled, data.train, allowed, data, bench, validation, data.test)
        return with_copies(pool, self.copies, bench) if pool is not None and self.copies > 1 else pool

    def draw(self, data: Data, per_class: int, bench: Bench) -> tuple[Array, Array]:
        """One permutation per class gives training from its head and validation from its tail."""
        strata, groups = data.train.strata, data.train.groups
        strata_names = _strata_names(data.target, data.classes)
        orders = [
            bench.random("class", c).permutation(np.flatnonzero(strata == c))
            for c in range(len(strata_names))
        ]
        tails = orders
        if groups is not None and self.validation:
            # All classes take their validation items from the same few groups, which training then avoids.
            names, numbers = np.unique(groups, return_inverse=True)
            rank = bench.random("groups").permutation(len(names))[numbers]
            tails = [order[np.argsort(rank[order], kind="stable")] for order in orders]
        validation = np.concatenate([tail[len(tail) - self.validation :] for tail in tails])
        if groups is not None:
            is_free = ~np.isin(groups, groups[validation])
            orders = [order[is_free[order]] for order in orders]
        for name, order in zip(strata_names, orders, strict=True):
            if len(order) < per_class and not self._allows_fewer:
                raise InputError(
                    f"Outside the validation set's groups, {name} has {len(order)} items, "
                    f"and per_class={per_class} needs {per_class}."
                )
        return np.concatenate([order[:per_class] for order in orders]), validation


def _strata_names(target: Target, classes: tuple[str, ...]) -> list[str]:
    return [f"class {name!r}" for name in classes] if target.is_stratified else ["the dataset"]
