"""The contract of a regularizer, tried on a tiny perceptron."""

from collections import OrderedDict
from typing import Any

import attrs
import numpy as np

from dataeff_authoring.checks.findings import Check, Examples, require
from dataeff_core import Array, Bench, Recipe, Samples, Task, Traits
from dataeff_core.contract import LOGITS
from dataeff_core.data import toy_samples

_SHAPE, _CLASSES, _WIDTH = (1, 28, 28), 3, 12


@attrs.frozen
class _Perceptron:
    layers: tuple[str, ...]
    epochs: int

    def fit(self, task: Task) -> Any:
        from torch import nn

        from dataeff_core.nn import fit_network

        def build() -> nn.Module:
            hidden = [(name, nn.Sequential(nn.LazyLinear(_WIDTH), nn.Tanh())) for name in self.layers]
            return nn.Sequential(
                OrderedDict([("flat", nn.Flatten()), *hidden, ("output", nn.Linear(_WIDTH, _CLASSES))])
            )

        return fit_network(build, task, Recipe(epochs=self.epochs, batch_size=8), self.layers)


def _trained(
    regularizer: Any, train: Samples | None = None, *, applied: bool = True, pool: bool = True
) -> Array:
    """The features of a network that was trained with it."""
    from dataeff_core.nn import Setup

    traits = Traits.of(regularizer, "regularizer")
    layers = tuple(name for name in dict.fromkeys(["h1", "h2", "h3", *traits.layers]) if name != LOGITS)
    widths = {LOGITS: _CLASSES} | dict.fromkeys(layers, _WIDTH)
    effect = regularizer.start(Setup(widths, _CLASSES, 0, "cpu"))
    learner = _Perceptron(layers, 3 + getattr(effect, "start_epoch", 1))  # the loop refuses a wrong effect
    train = train or toy_samples("train", _CLASSES, 8, _SHAPE)
    unlabelled = toy_samples("pool", _CLASSES, 8, _SHAPE).images if pool and traits.uses_unlabelled else None
    bench = Bench(learner, regularizer if applied else None)
    fitted = bench.fit(train, n_classes=_CLASSES, unlabelled=unlabelled)
    return fitted.features(toy_samples("test", _CLASSES, 4, _SHAPE))


def trains_to_finite_values(regularizer: Any, _: Examples) -> None:
    """start(setup) returns an Effect; transform returns (images, targets), and penalty one value or None."""
    _trained(regularizer)


def changes_the_training(regularizer: Any, _: Examples) -> None:
    require(
        not np.array_equal(_trained(regularizer), _trained(regularizer, applied=False)),
        "Training is the same without it. Override transform or penalty, and do not detach the activations. "
        "unlabelled_penalty needs uses_unlabelled = True; params_for_check can lower a threshold.",
    )


def same_seed_same_result(regularizer: Any, _: Examples) -> None:
    require(
        np.array_equal(_trained(regularizer), _trained(regularizer)),
        "Two fits with one seed differ. Draw from torch's generator or from setup.seed, "
        "and make a new Effect in every start().",
    )


def batch_without_pairs(regularizer: Any, _: Examples) -> None:
    """A batch may hold one image per class, or one image: return None where there is nothing to penalize."""
    _trained(regularizer, toy_samples("train", _CLASSES, 1, _SHAPE))
    _trained(regularizer, toy_samples("train", _CLASSES, 3, _SHAPE))  # its last batch has one image


def equal_images(regularizer: Any, _: Examples) -> None:
    """Distances between equal activations are 0: guard square roots and divisions."""
    _trained(regularizer, Samples(np.zeros((6, *_SHAPE), np.uint8), np.arange(6) % _CLASSES))


def works_without_a_pool(regularizer: Any, _: Examples) -> None:
    """Most tracks have no unlabelled images, and unlabelled_penalty is then never called."""
    if Traits.of(regularizer, "regularizer").uses_unlabelled:
        _trained(regularizer, pool=False)


CHECKS: list[Check] = [
    trains_to_finite_values,
    changes_the_training,
    same_seed_same_result,
    batch_without_pairs,
    equal_images,
    works_without_a_pool,
]
