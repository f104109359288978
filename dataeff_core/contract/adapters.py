"""Turns a torch module into a learner."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
from attrs.validators import ge, gt

from dataeff_core.contract.recipe import Recipe
from dataeff_core.contract.samples import Task

if TYPE_CHECKING:
    from torch import nn


@attrs.frozen(kw_only=True)
class TorchLearner:
    """Subclass it and write `build`: the shared loop trains the module with Adam and any regularizer.

    With a validation set, the weights of the lowest validation error are kept. `layers` may name submodules;
    "features" is the input of the last `nn.Linear`.
    """

    layers: ClassVar[tuple[str, ...]] = ("features",)
    params_for_check: ClassVar[Mapping[str, Any]] = {"epochs": 2}

    epochs: int = attrs.field(default=20, validator=ge(1))
    min_steps: int = attrs.field(default=300, validator=ge(0))
    batch_size: int = attrs.field(default=32, validator=ge(1))
    learning_rate: float = attrs.field(default=0.001, validator=gt(0))

    def build(self, shape: tuple[int, ...], n_classes: int) -> "nn.Module":
        """A new module from images of shape (channels, height, width) to one logit per class."""
        raise NotImplementedError(f"{type(self).__name__} needs a build(shape, n_classes) method.")

    def fit(self, task: Task) -> Any:
        from dataeff_core.nn import fit_network

        recipe = Recipe(
            epochs=self.epochs,
            min_steps=self.min_steps,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            keep_best=True,
        )
        shape = task.train.images.shape[1:]
        return fit_network(lambda: self.build(shape, task.n_classes), task, recipe, self.layers)
