"""A small network as a head, so that regularizers can be tried on frozen features."""

from typing import TYPE_CHECKING, ClassVar

import attrs
from attrs.validators import ge, gt, le

from dataeff_core import Task
from dataeff_core.frozen import fit_probe
from dataeff_heads.models import seen_class_biases

if TYPE_CHECKING:
    from dataeff_core.nn import NetworkModel

_BATCH_SIZE = 256
_LEAST_EPOCHS = 2
"""The hints start in the second epoch."""


@attrs.frozen
class Adapter:
    """A small network on the features, which starts as the linear probe and can take a regularizer.

    It is a residual layer of `width` tanh units under a linear classifier. It trains with Adam for at least
    `steps` steps. Regularizers act on the layer `adapted` by default.
    """

    paper: ClassVar[str] = "dataeff's own"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    layers: ClassVar[tuple[str, ...]] = ("hidden", "adapted")

    width: int = attrs.field(default=64, validator=[ge(1), le(10_000)])
    steps: int = attrs.field(default=30, validator=ge(1))
    learning_rate: float = attrs.field(default=0.001, validator=gt(0))

    def fit(self, task: Task) -> "NetworkModel":
        from dataeff_core.nn import Recipe, fit_network
        from dataeff_heads.adapter_network import AdapterNetwork

        probe = fit_probe(task.train.items, task.train.labels, task.n_classes)
        weights, biases = probe.linear_map()

        def build() -> AdapterNetwork:
            return AdapterNetwork(
                width=self.width,
                centre=probe.centre,
                scale=probe.scale,
                weights=weights * probe.scale,
                biases=biases + weights @ probe.centre,
                is_seen=seen_class_biases(task.train.labels, task.n_classes) == 0,
            )

        recipe = Recipe(
            epochs=_LEAST_EPOCHS,
            min_steps=self.steps,
            learning_rate=self.learning_rate,
            batch_size=_BATCH_SIZE,
        )
        return fit_network(build, task, recipe, self.layers)
