"""The two protocols of the standard benchmark. Their revision is its version, and fixes every draw."""

from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core import Bench, Data, DataInfo, Point, Samples, Summary, points_field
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


class _GivingWhatItHas(LearningCurve):
    _needs_all = False


@attrs.frozen
class StandardCurve:
    """`learning-curve` on a fixed sample of the data, with all of its pool, by balanced accuracy.

    The sample is 1,400 training and 600 test images; of other data, 4,000 or 130 per class, and 2,000. A
    class with fewer items than `per_class` gives what it has.
    """

    revision: ClassVar[int] = VERSION
    summary: ClassVar[Summary] = attrs.evolve(_SUMMARY, conditions=CLEAN)

    per_class: tuple[int, ...] = points_field(_SIZES)
    noise: float = _like("noise")
    tail: float = _like("tail")
    strangers: float = _like("strangers")
    copies: int = _like("copies")

    def _curve(self) -> LearningCurve:
        return _GivingWhatItHas(unlabelled="all", **{name: getattr(self, name) for name in CLEAN})

    def cannot_take(self, info: DataInfo) -> str | None:
        return self._curve().cannot_take(info)

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        return _balanced(self._curve().run(_sample_of(data, bench), point, bench))


@attrs.frozen
class StandardActiveCurve:
    """`active-curve` on the sample of `standard-curve`, by balanced accuracy."""

    revision: ClassVar[int] = VERSION
    summary: ClassVar[Summary] = _SUMMARY
    selects: ClassVar[bool] = True

    per_class: tuple[int, ...] = points_field(_SIZES)

    def cannot_take(self, info: DataInfo) -> str | None:
        return info.lacks_test_set()

    def run(self, data: Data, point: Point, bench: Bench) -> dict[str, float]:
        return _balanced(ActiveCurve().run(_sample_of(data, bench), point, bench))


def _sample_of(data: Data, bench: Bench) -> Data:
    """Return the benchmark's part of a dataset, which no seed changes."""

    def part(samples: Samples | None, name: str, count: int) -> Samples:
        assert samples is not None
        return samples.select(np.sort(stream("standard", VERSION, name).permutation(len(samples))[:count]))

    pool, test = (1400, 600) if data.inputs == "images" else (max(4000, 130 * len(data.classes)), 2000)
    sample = Data(
        data.classes, part(data.train, "pool", pool), part(data.test, "test", test), inputs=data.inputs
    )
    bench.drawn_from = len(sample.train)
    return sample


def _balanced(metrics: dict[str, float]) -> dict[str, float]:
    """Where the test set's classes are equal, the two accuracies are one."""
    return {"balanced_accuracy": metrics["accuracy"]} | metrics
