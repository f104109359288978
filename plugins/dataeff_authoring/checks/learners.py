"""The contract of a learner."""

import itertools
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_authoring.checks.findings import Check, Unmet, require
from dataeff_core import Array, Bench, Data, Fitted, InputError, Samples, Task, Traits
from dataeff_core.data import toy_data

_SHAPES: dict[str, list[tuple[int, ...]]] = {
    "images": [(1, 28, 28), (3, 32, 32), (1, 105, 105), (3, 224, 224)],
    "vectors": [(16,)],
    "texts": [()],
}
_CLASSES = 3


def _data(learner: Any, examples: Sequence[Data]) -> Data:
    """Return the first of the toy data and the `examples` that the learner takes."""
    traits = Traits.of(learner, "learner")
    toys = (
        toy_data(_CLASSES, 8, shape)
        for kind, shapes in _SHAPES.items()
        if kind in traits.inputs
        for shape in shapes
    )
    reason: str | None = f"no dataset that is here gives {' or '.join(traits.inputs)}"
    others = (_cut_down(data) for data in examples if data.inputs in traits.inputs and data.test)
    for data in itertools.chain(toys, others):
        reason = traits.cannot_take(data.info())
        if not reason:
            _require_weights(traits)
            return data
    raise Unmet(f"it takes none of the built-in data: {reason}")


def _cut_down(data: Data) -> Data:
    """Return a few items of each class, with the classes in turn as in the toy data."""

    def first(samples: Samples | None, count: int) -> Samples:
        assert samples is not None
        by_class = [np.flatnonzero(samples.labels == c)[:count] for c in range(len(data.classes))]
        return samples.select(
            [row for rows in itertools.zip_longest(*by_class) for row in rows if row is not None]
        )

    return Data(
        data.classes, first(data.train, 8), first(data.test, 8), first(data.train, 2), inputs=data.inputs
    )


def _require_weights(traits: Traits) -> None:
    try:
        traits.weights_digest(True)
    except InputError as error:
        raise Unmet(str(error)) from None


@attrs.frozen
class _WithClassFeatures:
    """Gives a head made-up class features, which otherwise come from its encoder."""

    head: Any

    def __getattr__(self, trait: str) -> Any:
        return getattr(self.head, trait)

    def fit(self, task: Task) -> Any:
        class_features = np.eye(task.n_classes, task.train.items.shape[1], dtype=np.float32)
        return self.head.fit(attrs.evolve(task, class_features=class_features))


def _fit(learner: Any, data: Data, regularizer: Any = None) -> Fitted:
    if getattr(learner, "needs_class_features", False):
        learner = _WithClassFeatures(learner)
    pool = None
    if Traits.of(learner, "learner").uses_unlabelled and data.validation:  # so one check runs with neither
        pool = np.concatenate([data.train.items, data.validation.items])
    bench = Bench(learner, regularizer, classes=data.classes, inputs=data.inputs)
    return bench.fit(data.train, data.validation, n_classes=len(data.classes), unlabelled=pool)


def _outputs(fitted: Fitted, samples: Samples | None) -> Array:
    """Labels in the first column, then any features."""
    assert samples is not None
    features = [fitted.features(samples)] if hasattr(fitted.model, "features") else []
    return np.column_stack([fitted.predict(samples), *features])


def _agree(first: Array, second: Array) -> bool:
    if first.shape != second.shape or np.any(first[:, 0] != second[:, 0]):
        return False
    return np.allclose(first, second, rtol=1e-3, atol=1e-4 * float(np.abs(first[:, 1:]).max(initial=0)))


def shapes_and_finite_values(learner: Any, examples: Sequence[Data] = ()) -> None:
    """fit(task) gets items of a kind in `inputs`, such as images (N, C, H, W), and returns a model."""
    data = _data(learner, examples)
    _outputs(_fit(learner, data), data.test)


def same_seed_same_result(learner: Any, examples: Sequence[Data] = ()) -> None:
    data = _data(learner, examples)
    first, second = (_outputs(_fit(attrs.evolve(learner), data), data.test) for _ in range(2))
    require(
        _agree(first, second),
        "Two fits with one seed differ. Draw all randomness from task.seed, as in "
        "np.random.default_rng(task.seed), and keep no state in the class or the module.",
    )


def no_state_between_fits(learner: Any, examples: Sequence[Data] = ()) -> None:
    data = _data(learner, examples)
    first = _fit(learner, data)
    before = _outputs(first, data.test)
    other = data.train.select(slice(len(data.classes), None))
    other_data = attrs.evolve(data, train=Samples(other.items[::-1], other.labels), validation=data.test)
    _outputs(_fit(learner, other_data), data.test)
    mend = "Build a new model inside fit(), and store nothing on the learner, its class or its module."
    require(_agree(before, _outputs(first, data.test)), f"A model changed when another was fitted. {mend}")
    require(
        _agree(before, _outputs(_fit(learner, data), data.test)), f"A fit depends on earlier fits. {mend}"
    )


def independent_of_the_batch(learner: Any, examples: Sequence[Data] = ()) -> None:
    """The model must also take a batch of one item."""
    data = _data(learner, examples)
    assert data.test is not None
    if Traits.of(learner, "learner").transductive:
        return
    fitted = _fit(learner, data)
    together = _outputs(fitted, data.test)
    for rows in (*np.arange(min(6, len(data.test)))[:, None], np.flatnonzero(data.test.labels == 0)[::-1]):
        require(
            _agree(together[rows], _outputs(fitted, data.test.select(rows))),
            "An item's result depends on the other items in its batch. Compute statistics in fit(), "
            "not in predict() or features(), and put torch modules in eval() mode. "
            "If it is meant to, declare transductive = True.",
        )


def no_validation_set(learner: Any, examples: Sequence[Data] = ()) -> None:
    """task.validation is None on many tracks, as is task.unlabelled: test for them before using them."""
    data = attrs.evolve(_data(learner, examples), validation=None)
    _outputs(_fit(learner, data), data.test)


def one_example_per_class(learner: Any, examples: Sequence[Data] = ()) -> None:
    """Curves start at one item per class: cap neighbour and fold counts, and guard zero variances."""
    data = _data(learner, examples)
    _outputs(_fit(learner, attrs.evolve(data, train=data.train.select(slice(len(data.classes))))), data.test)


def applies_its_regularizer(learner: Any, examples: Sequence[Data] = ()) -> None:
    if not Traits.of(learner, "learner").layers:
        return
    from dataeff_core.nn import Effect

    started = []

    class Witness:
        def start(self, setup: Any) -> Effect:
            started.append(setup)
            return Effect()

    data = _data(learner, examples)
    _outputs(_fit(learner, data, Witness()), data.test)
    require(
        started,
        "It declares layers and ignores task.regularizer. Train with fit_network, or remove layers.",
    )


CHECKS: list[Check] = [
    shapes_and_finite_values,
    same_seed_same_result,
    no_state_between_fits,
    independent_of_the_batch,
    no_validation_set,
    one_example_per_class,
    applies_its_regularizer,
]
