"""The contract of a learner."""

from typing import Any

import attrs
import numpy as np

from dataeff_core.authoring.checks.findings import Check, Unmet, require
from dataeff_core.base.errors import InputError
from dataeff_core.contract.dataset import Data
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.contract.traits import Traits, declared_layers
from dataeff_core.data.toys import toy_data, toy_samples
from dataeff_core.execution.bench import Bench
from dataeff_core.execution.fitted import Fitted

_SHAPES = ((1, 28, 28), (3, 32, 32), (1, 105, 105), (3, 224, 224))
_CLASSES = 3


def _data(learner: Any) -> Data:
    reason, traits = None, Traits.of(learner, "learner")
    for shape in _SHAPES if "images" in traits.inputs else [(16,)]:
        data = toy_data(_CLASSES, 8, shape)
        if not (reason := traits.cannot_take(data.info())):
            _require_weights(traits)
            return data
    raise Unmet(f"it takes none of the built-in data: {reason}")


def _require_weights(traits: Traits) -> None:
    try:
        traits.weights_digest(True)
    except InputError as error:
        raise Unmet(str(error)) from None


def _fit(learner: Any, data: Data, regularizer: Any = None) -> Fitted:
    pool = None
    if Traits.of(learner, "learner").uses_unlabelled and data.validation:  # so one check runs with neither
        pool = toy_samples("pool", _CLASSES, 12, data.train.images.shape[1:]).images
    return Bench(learner, regularizer).fit(data.train, data.validation, n_classes=_CLASSES, unlabelled=pool)


def _outputs(fitted: Fitted, samples: Samples | None) -> Array:
    """Labels in the first column, then any features."""
    assert samples is not None
    features = [fitted.features(samples)] if hasattr(fitted.model, "features") else []
    return np.column_stack([fitted.predict(samples), *features])


def _agree(first: Array, second: Array) -> bool:
    if first.shape != second.shape or np.any(first[:, 0] != second[:, 0]):
        return False
    return np.allclose(first, second, rtol=1e-3, atol=1e-4 * float(np.abs(first[:, 1:]).max(initial=0)))


def shapes_and_finite_values(learner: Any) -> None:
    """fit(task) gets float32 images of shape (N, C, H, W), and returns a model."""
    data = _data(learner)
    _outputs(_fit(learner, data), data.test)


def same_seed_same_result(learner: Any) -> None:
    data = _data(learner)
    first, second = (_outputs(_fit(attrs.evolve(learner), data), data.test) for _ in range(2))
    require(
        _agree(first, second),
        "Two fits with one seed differ. Draw all randomness from task.seed, as in "
        "np.random.default_rng(task.seed), and keep no state in the class or the module.",
    )


def no_state_between_fits(learner: Any) -> None:
    data = _data(learner)
    first = _fit(learner, data)
    before = _outputs(first, data.test)
    other = toy_samples("other", _CLASSES, 8, data.train.images.shape[1:], signal=0.4)
    other_data = attrs.evolve(data, train=Samples(other.images, (other.labels + 1) % _CLASSES))
    _outputs(_fit(learner, other_data), data.test)
    mend = "Build a new model inside fit(), and store nothing on the learner, its class or its module."
    require(_agree(before, _outputs(first, data.test)), f"A model changed when another was fitted. {mend}")
    require(
        _agree(before, _outputs(_fit(learner, data), data.test)), f"A fit depends on earlier fits. {mend}"
    )


def independent_of_the_batch(learner: Any) -> None:
    """The model must also take a batch of one image."""
    data = _data(learner)
    assert data.test is not None
    if Traits.of(learner, "learner").transductive:
        return
    fitted = _fit(learner, data)
    together = _outputs(fitted, data.test)
    for rows in (*np.arange(6)[:, None], np.flatnonzero(data.test.labels == 0)[::-1]):
        require(
            _agree(together[rows], _outputs(fitted, data.test.select(rows))),
            "An image's result depends on the other images in its batch. Compute statistics in fit(), "
            "not in predict() or features(), and put torch modules in eval() mode. "
            "If it is meant to, declare transductive = True.",
        )


def no_validation_set(learner: Any) -> None:
    """task.validation is None on many tracks, as is task.unlabelled: test for them before using them."""
    data = attrs.evolve(_data(learner), validation=None)
    _outputs(_fit(learner, data), data.test)


def one_example_per_class(learner: Any) -> None:
    """Curves start at one image per class: cap neighbour and fold counts, and guard zero variances."""
    data = _data(learner)
    _outputs(_fit(learner, attrs.evolve(data, train=data.train.select(slice(_CLASSES)))), data.test)


def applies_its_regularizer(learner: Any) -> None:
    if not declared_layers(learner):
        return
    from dataeff_core.nn import Effect

    started = []

    class Witness:
        def start(self, setup: Any) -> Effect:
            started.append(setup)
            return Effect()

    data = _data(learner)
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
