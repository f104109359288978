"""The contract of a learner."""

import itertools
from typing import Any

import attrs
import numpy as np

from dataeff_authoring.checks.findings import Check, Examples, Unmet, require
from dataeff_core import Array, Bench, Data, Fitted, InputError, Samples, Task, Traits
from dataeff_core.data import toy_data

_SHAPES: dict[str, list[tuple[int, ...]]] = {
    "images": [(1, 28, 28), (3, 32, 32), (1, 105, 105), (3, 224, 224)],
    "vectors": [(16,)],
    "texts": [()],
}
_CLASSES = 3


def _data(learner: Any, examples: Examples) -> Data:
    """Return the first of the toy data and the `examples` that the learner takes."""
    traits = Traits.of(learner, "learner")
    toys = (
        toy_data(_CLASSES, 8, shape, examples.target)
        for kind, shapes in _SHAPES.items()
        if kind in traits.inputs
        for shape in shapes
    )
    reason: str | None = f"no dataset that is here gives {' or '.join(traits.inputs)}"
    others = (_cut_down(data) for data in examples.datasets if data.inputs in traits.inputs and data.test)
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
        strata = np.unique(samples.strata)
        each = count * max(1, _CLASSES // len(strata))
        by_class = [np.flatnonzero(samples.strata == stratum)[:each] for stratum in strata]
        return samples.select(
            [row for rows in itertools.zip_longest(*by_class) for row in rows if row is not None]
        )

    train, test, validation = first(data.train, 8), first(data.test, 8), first(data.train, 2)
    return Data(data.classes, train, test, validation, inputs=data.inputs, target=data.target)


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


@attrs.frozen(eq=False)
class _Outputs:
    """A model's predictions, and its features if it has any."""

    predictions: Array
    features: Array

    def select(self, rows: Array) -> "_Outputs":
        return _Outputs(self.predictions[rows], self.features[rows])


def _outputs(fitted: Fitted, samples: Samples | None) -> _Outputs:
    assert samples is not None
    features = fitted.features(samples) if hasattr(fitted.model, "features") else np.empty((len(samples), 0))
    return _Outputs(fitted.predict(samples), features)


def _agree(first: _Outputs, second: _Outputs) -> bool:
    """Return whether two outputs are equal, up to the rounding of floats."""
    for one, other in ((first.predictions, second.predictions), (first.features, second.features)):
        if one.shape != other.shape:
            return False
        if one.dtype.kind == "f":
            is_equal = np.allclose(one, other, rtol=1e-3, atol=1e-4 * float(np.abs(one).max(initial=1e-30)))
        else:
            is_equal = np.array_equal(one, other)
        if not is_equal:
            return False
    return True


def shapes_and_finite_values(learner: Any, examples: Examples) -> None:
    """fit(task) gets items of a kind in `inputs`, such as images (N, C, H, W), and returns a model."""
    data = _data(learner, examples)
    _outputs(_fit(learner, data), data.test)


def same_seed_same_result(learner: Any, examples: Examples) -> None:
    data = _data(learner, examples)
    first, second = (_outputs(_fit(attrs.evolve(learner), data), data.test) for _ in range(2))
    require(
        _agree(first, second),
        "Two fits with one seed differ. Draw all randomness from task.seed, as in "
        "np.random.default_rng(task.seed), and keep no state in the class or the module.",
    )


def no_state_between_fits(learner: Any, examples: Examples) -> None:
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


def independent_of_the_batch(learner: Any, examples: Examples) -> None:
    """The model must also take a batch of one item."""
    data = _data(learner, examples)
    assert data.test is not None
    if Traits.of(learner, "learner").transductive:
        return
    fitted = _fit(learner, data)
    together = _outputs(fitted, data.test)
    for rows in (*np.arange(min(6, len(data.test)))[:, None], np.flatnonzero(data.test.strata == 0)[::-1]):
        require(
            _agree(together.select(rows), _outputs(fitted, data.test.select(rows))),
            "An item's result depends on the other items in its batch. Compute statistics in fit(), "
            "not in predict() or features(), and put torch modules in eval() mode. "
            "If it is meant to, declare transductive = True.",
        )


def no_validation_set(learner: Any, examples: Examples) -> None:
    """task.validation is None on many tracks, as is task.unlabelled: test for them before using them."""
    data = attrs.evolve(_data(learner, examples), validation=None)
    _outputs(_fit(learner, data), data.test)


def one_example_per_class(learner: Any, examples: Examples) -> None:
    """Curves start at one item per class: cap neighbour and fold counts, and guard zero variances."""
    if not examples.target.is_stratified:
        return
    data = _data(learner, examples)
    _outputs(_fit(learner, attrs.evolve(data, train=data.train.select(slice(len(data.classes))))), data.test)


def eight_labels(learner: Any, examples: Examples) -> None:
    """Curves start at 8 items: cap neighbour and fold counts. A tag may be on every item, or on none."""
    if examples.target.is_stratified:
        return
    data = _data(learner, examples)
    lacks_last_tag = np.arange(len(data.train)) % _CLASSES < _CLASSES - 1  # as the toy data is made
    few = data.train.select(lacks_last_tag).select(slice(8))
    _outputs(_fit(learner, attrs.evolve(data, train=few)), data.test)


def intervals_widen_with_the_level(learner: Any, examples: Examples) -> None:
    """intervals(items, level) returns (N, 2) for any level between 0 and 1."""
    if examples.target.uncertainty != "intervals":
        return
    data = _data(learner, examples)
    assert data.test is not None
    fitted = _fit(learner, data)
    narrow, wide = (fitted.intervals(data.test.items, level) for level in (0.5, 0.9))
    if narrow is not None and wide is not None:
        require(
            np.all(np.diff(narrow) <= np.diff(wide)) and np.any(np.diff(narrow) < np.diff(wide)),
            "Its 90% intervals are no wider than those at 50%. `level` is the share that they should cover.",
        )


def applies_its_regularizer(learner: Any, examples: Examples) -> None:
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
    eight_labels,
    intervals_widen_with_the_level,
    applies_its_regularizer,
]
