"""Turns a torch module into a learner."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
from attrs.validators import ge

from dataeff_core.contract.items import item_shape
from dataeff_core.contract.recipe import OptimizerName, Recipe, ScheduleName, settle_rate
from dataeff_core.contract.samples import Task

if TYPE_CHECKING:
    from torch import Tensor, nn

_RECIPE = attrs.fields(Recipe)


@attrs.frozen(kw_only=True)
class TorchLearner:
    """Subclass it and write `build`: the shared loop trains the module, with any regularizer.

    Its parameters are those of a `Recipe`. With a validation set, the weights of the lowest validation error
    are kept. `layers` may name submodules; "features" is the input of the last `nn.Linear`.
    """

    layers: ClassVar[tuple[str, ...]] = ("features",)
    params_for_check: ClassVar[Mapping[str, Any]] = {"epochs": 2}
    keep_best: ClassVar[bool] = True

    epochs: int = attrs.field(default=20, validator=ge(1))
    min_steps: int = attrs.field(default=300, validator=_RECIPE.min_steps.validator)
    batch_size: int = attrs.field(default=32, validator=_RECIPE.batch_size.validator)
    learning_rate: float = attrs.field(
        default=_RECIPE.learning_rate.default, validator=_RECIPE.learning_rate.validator
    )
    optimizer: OptimizerName = "adam"
    momentum: float = attrs.field(default=0.9, validator=_RECIPE.momentum.validator)
    nesterov: bool = False
    weight_decay: float = attrs.field(default=0.0, validator=_RECIPE.weight_decay.validator)
    schedule: ScheduleName = "constant"
    warmup: float = attrs.field(default=0.0, validator=_RECIPE.warmup.validator)

    def __attrs_post_init__(self) -> None:
        settle_rate(self)

    def build(self, shape: tuple[int, ...], n_classes: int) -> "nn.Module":
        """A new module from images of shape (channels, height, width) to one logit per class."""
        raise NotImplementedError(f"{type(self).__name__} needs a build(shape, n_classes) method.")

    def loss(self, logits: "Tensor", targets: "Tensor") -> "Tensor":
        """One value for a batch. Targets are labels, or class probabilities if a regularizer made them so."""
        from torch.nn.functional import cross_entropy

        return cross_entropy(logits, targets)

    def fit(self, task: Task) -> Any:
        from dataeff_core.nn import fit_network

        settings = {name: getattr(self, name) for name in attrs.fields_dict(TorchLearner)}
        recipe = Recipe(**settings, keep_best=self.keep_best)
        shape = item_shape(task.train.items)
        return fit_network(lambda: self.build(shape, task.n_classes), task, recipe, self.layers, self.loss)
