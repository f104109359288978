"""The first N training images, with new initial weights in each repeat (Belharbi et al. 2017, §4.1)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Bench, Data, DataInfo, InputError, Point, Sizes, Summary, points_field


@attrs.frozen
class FixedSubset:
    """Train on the first `sizes` images with the dataset's own validation set; rank by trimmed error."""

    summary: ClassVar[Summary] = Summary(
        metric="error",
        higher_is_better=False,
        axis="size",
        axis_unit="labels",
        trim=1,
        also=("validation_error", "balanced_accuracy"),
    )

    sizes: Sizes = points_field((1000,), key="size")

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        available = sum(info.train_counts) - (info.n_validation if info.validation_in_pool else 0)
        if point["size"] <= available:
            return _unmixed(info.sorted_until, point["size"])
        return f"there are {available} training images outside the validation set, not {point['size']}"

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        assert data.test is not None
        train, validation = data.train.select(slice(point["size"])), data.validation
        if problem := _unmixed(data.train.sorted_until(), point["size"]):  # a description may not tell
            raise InputError(problem)
        if validation and train.groups is not None and validation.groups is not None:
            validation = validation.select(~np.isin(validation.groups, train.groups))
        metrics = bench.fit(train, validation, n_classes=len(data.classes)).score(data.test)
        errors = {"error": "accuracy", "validation_error": "validation_accuracy"}
        return metrics | {name: round(1 - metrics[of], 12) for name, of in errors.items() if of in metrics}


def _unmixed(sorted_until: int | None, size: int) -> str | None:
    if size > (sorted_until or 0):
        return None
    return f"the data is sorted by class, so its first {size} images lack some; shuffle it, or use cv-curve"
