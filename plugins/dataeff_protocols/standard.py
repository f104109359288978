"""The protocols of the standard benchmarks. Their revision is their version, and fixes every draw."""

from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Bench, Data, DataInfo, Point, Samples, Summary, points_field
from dataeff_core.data import stream
from dataeff_protocols.active_curve import ActiveCurve
from dataeff_protocols.conditions import CLEAN
from dataeff_protocols.learning_curve import LearningCurve

VERSION = 1
_SIZES = (1, 2, 4, 8, 16)
_SUMMARY = Summary(metric="balanced_accuracy", axis="per_class", axis_unit="labels per class")


def _like(name: str) -> Any:
    field = attrs.fields_dict(LearningCurve)[name]
    return attrs.field(default=field.default, validator=field.validator)


class _CurveAllowingFewer(LearningCurve):
    _allows_fewer = True


@attrs.frozen
class StandardCurve:
    """`learning-curve` on a fixed sample of the data, with all of its pool, by balanced accuracy.

    The sample is 1,400 training and 600 test images; of other data, 4,000 or 130 per class, and 2,000. A
    class with fewer items than `per_class` gives what it has.
    """

    revision: ClassVar[int] = VERSION
    summary: ClassVar[Summary] = attrs.evolve(_SUMMARY, conditions=CLEAN)

    per_class: tuple[int, ...] = points_field(_SIZES, least=0)
    noise: float = _like("noise")
    tail: float = _like("tail")
    strangers: float = _like("strangers")
    copies: int = _like("copies")
    control: bool = _like("control")

    def _curve(self) -> LearningCurve:
        conditions = {name: getattr(self, name) for name in CLEAN}
        return _CurveAllowingFewer(unlabelled="all", control=self.control, **conditions)

    def cannot_take(self, info: DataInfo) -> str | None:
        return self._curve().cannot_take(info)

    def training_sample(self, data: Data) -> Array:
        return _training_rows(data)

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        return _balanced(self._curve().run(_sample_of(data, bench), point, bench))


@attrs.frozen
class StandardActiveCurve:
    """`active-curve` on the sample of `standard-curve`, by balanced accuracy."""

    revision: ClassVar[int] = VERSION
    summary: ClassVar[Summary] = _SUMMARY
    selects: ClassVar[bool] = True

    per_class: tuple[int, ...] = points_field(_SIZES, least=0)

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def training_sample(self, data: Data) -> Array:
        return _training_rows(data)

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        return _balanced(ActiveCurve().run(_sample_of(data, bench), point, bench))


@attrs.frozen
class StandardLabelsCurve:
    """`active-curve` on a fixed sample of numbers or tags, by R² with a floor of −1, or by micro F1.

    The sample is 4,000 training and 2,000 test items. A selector picks 8 items first, and then doubles them.
    """

    revision: ClassVar[int] = VERSION
    summary: ClassVar[Summary] = Summary(metric="bounded_r2", axis="labels")
    targets: ClassVar[tuple[str, ...]] = ("number", "tags")
    selects: ClassVar[bool] = True

    labels: tuple[int, ...] = points_field((8, 16, 32, 64, 128), least=0)

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def cannot_draw(self, info: DataInfo, point: Point) -> str | None:
        return ActiveCurve().cannot_draw(info, point)

    def training_sample(self, data: Data) -> Array:
        return _training_rows(data)

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        return ActiveCurve(start=8).run(_sample_of(data, bench), point, bench)


def _fixed_rows(samples: Samples, name: str, count: int) -> Array:
    return np.sort(stream("standard", VERSION, name).permutation(len(samples))[:count])


def _training_rows(data: Data) -> Array:
    count = 1400 if data.inputs == "images" else max(4000, 130 * data.target.n_strata(len(data.classes)))
    return _fixed_rows(data.train, "pool", count)


def _sample_of(data: Data, bench: Bench) -> Data:
    """Return the benchmark's part of a dataset, which no seed changes."""
    assert data.test is not None
    train = data.train.select(_training_rows(data))
    test = data.test.select(_fixed_rows(data.test, "test", 600 if data.inputs == "images" else 2000))
    bench.drawn_from = len(train)
    return Data(data.classes, train, test, inputs=data.inputs, target=data.target)


def _balanced(metrics: dict[str, float]) -> dict[str, float]:
    """Where the test set's classes are equal, the two accuracies are one."""
    return {"balanced_accuracy": metrics["accuracy"]} | metrics
