"""The contract of a protocol, tried with a learner that only looks."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.authoring.checks.findings import Check, Unmet, image_set, require
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.points import list_points
from dataeff_core.contract.samples import Array, Task
from dataeff_core.contract.traits import Traits
from dataeff_core.data.toys import toy_data
from dataeff_core.execution.bench import Bench
from dataeff_core.execution.execute import checked_metrics

_SHAPE = (1, 8, 8)


@attrs.frozen
class _Onlooker:
    """Its own model. Two of them with other `answer`s stand for two different learners."""

    answer: int = 0

    def fit(self, task: Task) -> "_Onlooker":
        np.random.rand(1 + self.answer)  # a protocol that shares this stream now draws otherwise
        return self

    def predict(self, images: Array) -> Array:
        return np.full(len(images), self.answer)

    def features(self, images: Array) -> Array:
        return images.reshape(len(images), -1)[:, self.answer :]


def _run(protocol: Any, miniatures: Sequence[Data], answer: int = 0) -> tuple[Bench, dict[str, float]]:
    reason: str | None = "it lists no point"
    traits = Traits.of(protocol, "protocol")
    for data in (toy_data(10, 200, _SHAPE), *miniatures):
        info = data.info()
        if refusal := traits.cannot_take(info):
            reason = refusal
            continue
        for point in list_points(protocol):
            if not (reason := traits.cannot_draw(info, point)):
                bench = Bench(_Onlooker(answer), keep=True)
                return bench, checked_metrics(protocol, protocol.run(data, point, bench))
    raise Unmet(f"it cannot run on the built-in data: {reason}")


def gives_its_metrics(protocol: Any, miniatures: Sequence[Data] = ()) -> None:
    """run(data, point, bench) returns a dict of finite numbers."""
    summary = Traits.of(protocol, "protocol").summary
    points = list_points(protocol)
    require(points, "It lists no point. Return [{}] from points() for a single trial.")
    require(
        summary.axis is None or all(summary.axis in point for point in points),
        f"Its summary's axis {summary.axis!r} is not a key of its points, such as {points[0]}.",
    )
    bench, _ = _run(protocol, miniatures)
    require(
        bench.n_test,
        "It never scores a model. Call bench.fit(train), then score, predict or features on that.",
    )


def same_draws_for_every_learner(protocol: Any, miniatures: Sequence[Data] = ()) -> None:
    (first, metrics), (again, metrics_again), (other, _) = (
        _run(protocol, miniatures, answer) for answer in (0, 0, 1)
    )
    mend = "Take all randomness from bench.random(...), and let no draw depend on a prediction."
    require(first.tally() == again.tally() and metrics == metrics_again, f"Two runs draw differently. {mend}")
    require(first.tally() == other.tally(), f"Two learners get different samples. {mend}")


def no_leak(protocol: Any, miniatures: Sequence[Data] = ()) -> None:
    for fitted in _run(protocol, miniatures)[0].fits:
        trained = image_set(fitted.train)
        held_out = image_set(fitted.validation) if fitted.validation else set()
        require(not trained & held_out, "Training and validation share images. Draw them from disjoint rows.")
        for samples, output in fitted.tested:
            # Matching the features of trained images is a task of its own; predicting their labels is a leak.
            require(
                output.ndim > 1 or not (trained | held_out) & image_set(samples),
                "It scores predictions on images that fit() was given. Score on held-out images only.",
            )


CHECKS: list[Check] = [gives_its_metrics, same_draws_for_every_learner, no_leak]
