"""The contract of a protocol, tried with a learner that gives a constant answer."""

from typing import Any

import attrs
import numpy as np

from dataeff_authoring.checks.findings import Check, Examples, Unmet, item_hashes, require
from dataeff_authoring.checks.nearest_item import NearestItem
from dataeff_core import Array, Bench, Data, Fitted, Samples, Target, Task, Traits
from dataeff_core.data import toy_data
from dataeff_core.execution import run_protocol
from dataeff_core.planning import list_points, with_all_counted

_SHAPE = (1, 8, 8)


@attrs.frozen
class _ConstantLearner:
    """A learner that always gives one answer, and notes its pools."""

    answer: int = 0
    pools: list[Array | None] = attrs.Factory(list)

    def fit(self, task: Task) -> "_Constant":
        self.pools.append(task.unlabelled)
        np.random.rand(1 + self.answer)  # a protocol that shares this stream now draws otherwise
        return _Constant(self.answer, task.target.from_classes(np.array([self.answer]), task.n_classes))


@attrs.frozen(eq=False)
class _Constant:
    answer: int
    label: Array

    def predict(self, images: Array) -> Array:
        return np.repeat(self.label, len(images), axis=0)

    def features(self, images: Array) -> Array:
        return images.reshape(len(images), -1)[:, self.answer :]


def _sorted_toys(target: str = "class") -> Data:
    """Sorted by class and in groups, which a careless pool would give away."""
    data = toy_data(10, 200, _SHAPE, target)
    train = data.train.select(
        np.argsort(np.arange(len(data.train)) % 10, kind="stable")
    )  # classes take turns
    return attrs.evolve(data, train=Samples(train.images, train.labels, np.arange(len(train)) // 2))


def _run(protocol: Any, examples: Examples, learner: Any = None) -> tuple[Bench, dict[str, float]]:
    reason: str | None = "it lists no point"
    traits = Traits.of(protocol, "protocol")
    for data in (
        _sorted_toys(examples.target),
        toy_data(10, 200, _SHAPE, examples.target),
        *examples.datasets,
    ):
        info = data.info()
        refusal = traits.cannot_take(info)
        if refusal:
            reason = refusal
            continue
        for point in (with_all_counted(traits, info, point) for point in list_points(protocol)):
            reason = traits.cannot_draw(info, point)
            if not reason:
                bench = Bench(learner or _ConstantLearner(), keep=True)
                return bench, run_protocol(protocol, data, point, bench)
    raise Unmet(f"it cannot run on the built-in data: {reason}")


def gives_its_metrics(protocol: Any, examples: Examples) -> None:
    """run(data, point, bench) returns a dict of finite numbers."""
    summary = Traits.of(protocol, "protocol").summary
    points = list_points(protocol)
    require(points, "It lists no point. Return [{}] from points() for a single trial.")
    require(
        summary.axis is None or all(summary.axis in point for point in points),
        f"Its summary's axis {summary.axis!r} is not a key of its points, such as {points[0]}.",
    )
    bench, _ = _run(protocol, examples)
    require(
        bench.n_test,
        "It never scores a model. Call bench.fit(train), then score, predict or features on that.",
    )


def same_draws_for_every_learner(protocol: Any, examples: Examples) -> None:
    first, metrics = _run(protocol, examples, _ConstantLearner(answer=0))
    again, metrics_again = _run(protocol, examples, _ConstantLearner(answer=0))
    other, _ = _run(protocol, examples, _ConstantLearner(answer=1))
    mend = "Take all randomness from bench.random(...), and let no draw depend on a prediction."
    require(first.tally() == again.tally() and metrics == metrics_again, f"Two runs draw differently. {mend}")
    require(first.tally() == other.tally(), f"Two learners get different samples. {mend}")


def ranks_a_learner_above_a_constant(protocol: Any, examples: Examples) -> None:
    traits = Traits.of(protocol, "protocol")
    if traits.needs:
        return
    constant, constant_metrics = _run(protocol, examples)
    if not constant.answers:
        return
    learner, learner_metrics = _run(protocol, examples, NearestItem())
    summary = examples.target.summary(traits.summary)
    gain = learner_metrics[summary.metric] - constant_metrics[summary.metric]
    if not summary.higher_is_better:
        gain = -gain
    has_learned = _score(learner, examples.target) >= _score(constant, examples.target) + 0.1
    require(
        gain >= 0 or not has_learned,
        f"By {summary.metric}, a constant answer ranks above a learner that learns. "
        f"Give its Summary higher_is_better={not summary.higher_is_better}.",
    )


def _score(bench: Bench, target: Target) -> float:
    return float(np.mean([target.score(answers.labels, answers.predictions) for answers in bench.answers]))


def no_leak(protocol: Any, examples: Examples) -> None:
    for fitted in _run(protocol, examples)[0].fits:
        trained = item_hashes(fitted.train)
        held_out = item_hashes(fitted.validation) if fitted.validation else set()
        require(not trained & held_out, "Training and validation share images. Draw them from disjoint rows.")
        for samples, output in fitted.tested:
            # Matching the features of trained images is a task of its own; predicting their labels is a leak.
            are_features = output.ndim > 1 and output.dtype != bool
            require(
                are_features or not (trained | held_out) & item_hashes(samples),
                "It scores predictions on images that fit() was given. Score on held-out images only.",
            )


def no_leak_through_the_pool(protocol: Any, examples: Examples) -> None:
    parameter = Traits.of(protocol, "protocol").summary.pool
    if parameter and not getattr(protocol, parameter):
        plain, protocol = protocol, attrs.evolve(protocol, **{parameter: 500})
        draws = {_run(each, examples)[0].tally()["draw"] for each in (plain, protocol)}
        require(len(draws) == 1, "The pool changes the labelled draws. Give it a random stream of its own.")
    bench = _run(protocol, examples)[0]
    for fitted, pool in zip(bench.fits, bench.learner.pools, strict=False):
        if pool is not None:
            _check_pool(pool, fitted)


def _check_pool(pool: Array, fitted: Fitted) -> None:
    toys = _sorted_toys().train.for_learner()
    row_of = {image.tobytes(): row for row, image in enumerate(toys.images)}

    def known(images: Array) -> Samples:
        keys = [image.tobytes() for image in images]
        return toys.select(np.array([row_of[key] for key in keys if key in row_of], int))

    pooled = known(pool)
    for held_out in filter(None, [fitted.validation, *(samples for samples, _ in fitted.tested)]):
        images = held_out.for_learner().images
        require(
            not {image.tobytes() for image in pool} & {image.tobytes() for image in images}
            and not np.isin(np.asarray(pooled.groups), np.asarray(known(images).groups)).any(),
            "The pool holds test or validation images, or others of their groups. Leave those out.",
        )
    # In a shuffled pool, the class of the image some places on is no likelier to be the same.
    labels = pooled.labels
    chance = np.square(np.bincount(labels) / max(1, len(labels))).sum()
    alike = [np.mean(labels[lag:] == labels[:-lag]) for lag in range(1, 21) if len(labels) >= 30 + lag]
    require(
        max(alike, default=0) < (1 + chance) / 2,
        "The order of the pool tells its labels. Shuffle it, with bench.fixed_random(...).",
    )


CHECKS: list[Check] = [
    gives_its_metrics,
    same_draws_for_every_learner,
    ranks_a_learner_above_a_constant,
    no_leak,
    no_leak_through_the_pool,
]
