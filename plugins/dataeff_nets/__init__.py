"""The networks of both papers."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import attrs
from attrs.validators import ge, gt, optional

from dataeff_core import DataInfo, Learner, Recipe, Task, hookimpl

Activation = Literal["sigmoid", "tanh", "relu"]
_MAX_DENSE_WEIGHTS = 100_000_000


def _size_problem(info: DataInfo, least_side: int, dense_weights_per_pixel: float) -> str | None:
    _, height, width = info.shape
    if min(height, width) < least_side:
        return f"it needs images of at least {least_side}×{least_side}, and these are {height}×{width}"
    if height * width * dense_weights_per_pixel > _MAX_DENSE_WEIGHTS:
        return f"at {height}×{width} it would have over {_MAX_DENSE_WEIGHTS:,} weights; shrink the images"
    return None


@attrs.frozen
class Cnn1:
    """CNN-1: a small convolutional network, of three layers and 10,032 weights, trained from scratch.

    It stops when the validation loss has risen `rises` times in total. `epochs` is the most it trains for:
    by default 200 with a validation set and 20 without. It never stops before `min_steps` batches.
    `quick_rises` judges a clear rise or fall on a part of the validation set: faster, and not exact.
    """

    paper: ClassVar[str] = "Hlynsson, Escalante-B. and Wiskott (2019), arXiv:1907.02549"
    layers: ClassVar[tuple[str, ...]] = ("h1", "h2", "h3")
    params_for_check: ClassVar[Mapping[str, Any]] = {"epochs": 2}
    channels: ClassVar[tuple[int, int, int]] = (8, 16, 16)
    dense: ClassVar[int] = 0

    epochs: int | None = attrs.field(default=None, validator=optional(ge(1)))
    min_steps: int = attrs.field(default=0, validator=ge(0))
    rises: int = attrs.field(default=4, validator=ge(1))
    batch_size: int = attrs.field(default=32, validator=ge(1))
    learning_rate: float = attrs.field(default=0.001, validator=gt(0))
    quick_rises: bool = False

    def cannot_take(self, info: DataInfo) -> str | None:
        return _size_problem(info, 8, self.channels[-1] * self.dense / 64)

    def fit(self, task: Task) -> Any:
        from dataeff_core.nn import fit_network
        from dataeff_nets.architectures import cnn
        from dataeff_nets.quick_rises import QuickRises

        recipe = Recipe(
            epochs=self.epochs or (200 if task.validation else 20),
            min_steps=self.min_steps,
            rises=self.rises,
            rise_test=QuickRises if self.quick_rises else None,
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
        )
        shape = task.train.images.shape[1:]
        return fit_network(
            lambda: cnn(shape, task.n_classes, self.channels, self.dense), task, recipe, self.layers
        )


@attrs.frozen
class Cnn2(Cnn1):
    """CNN-2: the convolutional network CNN-1 with twice the channels, and a dense layer of 150."""

    paper: ClassVar[str] = "Hlynsson, Escalante-B. and Wiskott (2019), arXiv:1907.02549"
    layers = ("h1", "h2", "h3", "h4")
    channels = (16, 32, 32)
    dense = 150


@attrs.frozen
class _AdadeltaNetwork:
    """`epochs` defaults to the paper's: 2,000 without a regularizer and 400 with one."""

    layers: ClassVar[tuple[str, ...]] = ("h1", "h2", "h3")
    params_for_check: ClassVar[Mapping[str, Any]] = {"epochs": 2}

    epochs: int | None = attrs.field(default=None, validator=optional(ge(1)))
    validate_every: int = attrs.field(default=1, validator=ge(1))
    batch_norm: bool = False
    batch_size: int = attrs.field(default=100, validator=ge(2))

    def _fit(self, architecture: Any, activation: Activation, task: Task) -> Any:
        from dataeff_core.nn import fit_network

        recipe = Recipe(
            epochs=self.epochs or (2000 if task.regularizer is None else 400),
            optimizer="adadelta",
            learning_rate=1.0,
            batch_size=self.batch_size,
            validate_every=self.validate_every,
            keep_best=True,
        )
        settings = task.train.images.shape[1:], task.n_classes, activation, self.batch_norm
        return fit_network(lambda: architecture(*settings), task, recipe, self.layers)


@attrs.frozen
class Mlp(_AdadeltaNetwork):
    """A fully connected network of 1200, 1200 and 200 units, trained from scratch with AdaDelta."""

    title = "MLP"
    paper: ClassVar[str] = "Belharbi, Chatelain, Hérault and Adam (2017), arXiv:1709.01867"

    activation: Activation = "sigmoid"

    def cannot_take(self, info: DataInfo) -> str | None:
        return _size_problem(info, 1, 1200 * info.shape[0])

    def fit(self, task: Task) -> Any:
        from dataeff_nets.architectures import mlp

        return self._fit(mlp, self.activation, task)


@attrs.frozen
class LeNet(_AdadeltaNetwork):
    """LeNet: a convolutional network of 20 and 50 filters and 500 units, trained with AdaDelta."""

    paper: ClassVar[str] = "Belharbi, Chatelain, Hérault and Adam (2017), arXiv:1709.01867"

    activation: Activation = "tanh"

    def cannot_take(self, info: DataInfo) -> str | None:
        return _size_problem(info, 16, 50 * 500 / 16)

    def fit(self, task: Task) -> Any:
        from dataeff_nets.architectures import lenet

        return self._fit(lenet, self.activation, task)


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"cnn1": Cnn1, "cnn2": Cnn2, "mlp": Mlp, "lenet": LeNet}
