"""How a network is trained. It needs no torch, so that entries can name it while they stay instant."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, Literal, get_args

import attrs

from dataeff_core.base.errors import InputError

LOGITS = "logits"
"""The name of the network's output, which a penalty may read on every network."""
OptimizerName = Literal["adam", "adadelta", "sgd", "adamw"]
ScheduleName = Literal["constant", "cosine"]
_Validator = Callable[[Any, Any, Any], None]


class UsualRate(float):
    """A default learning rate. AdaDelta sets its own step size, and takes 1 in its place."""


def settle_rate(entry: Any) -> None:
    """Replace an entry's `UsualRate` by the plain rate that its optimizer takes."""
    if isinstance(entry.learning_rate, UsualRate):
        rate = 1.0 if entry.optimizer == "adadelta" else float(entry.learning_rate)
        object.__setattr__(entry, "learning_rate", rate)


def _must_be(wanted: str, holds: Callable[[Any], bool]) -> _Validator:
    def validate(_: object, field: Any, value: Any) -> None:
        if not holds(value):
            raise InputError(f"{field.name} must be {wanted}, not {value!r}.")

    return validate


def _whole(least: int) -> _Validator:
    return _must_be(f"a whole number, {least} or more", lambda x: isinstance(x, Integral) and int(x) >= least)


def _number(wanted: str, holds: Callable[[float], bool]) -> _Validator:
    return _must_be(wanted, lambda x: isinstance(x, Real) and math.isfinite(x) and holds(float(x)))


def _one_of(names: tuple[Any, ...]) -> _Validator:
    return _must_be(f"one of {', '.join(map(str, names))}", lambda x: x in names)


@attrs.frozen(kw_only=True)
class Recipe:
    """How `fit_network` trains a network."""

    epochs: int = attrs.field(validator=_whole(0))
    optimizer: OptimizerName = attrs.field(default="adam", validator=_one_of(get_args(OptimizerName)))
    learning_rate: float = attrs.field(
        default=UsualRate(0.001), validator=_number("above 0", lambda x: x > 0)
    )
    """Under AdaDelta, the default is 1."""
    momentum: float = attrs.field(default=0.9, validator=_number("from 0 to below 1", lambda x: 0 <= x < 1))
    """Only SGD uses it, and `nesterov`."""
    nesterov: bool = attrs.field(default=False, validator=_one_of((True, False)))
    weight_decay: float = attrs.field(default=0.0, validator=_number("0 or more", lambda x: x >= 0))
    """It is decoupled under AdamW, and otherwise added to the gradient."""
    schedule: ScheduleName = attrs.field(default="constant", validator=_one_of(get_args(ScheduleName)))
    """What the rate does after the warm-up."""
    warmup: float = attrs.field(
        default=0.0, validator=_number("a share of the steps, from 0 to below 1", lambda x: 0 <= x < 1)
    )
    """The share of the steps over which the rate climbs to `learning_rate`."""
    batch_size: int = attrs.field(default=32, validator=_whole(1))
    min_steps: int = attrs.field(default=0, validator=_whole(0))
    """Training runs for further epochs until it has taken this many steps."""
    validate_every: int = attrs.field(default=1, validator=_whole(1))
    """The number of epochs between two looks at the validation set, if there is one."""
    rises: int | None = attrs.field(default=None, validator=attrs.validators.optional(_whole(0)))
    """Training stops once the validation loss has risen this many times in total."""
    keep_best: bool = attrs.field(default=False, validator=_one_of((True, False)))
    """Whether the weights with the lowest validation error are restored at the end."""
    rise_test: Callable[..., Any] | None = None
    """A class that judges rises in place of a whole pass over the validation set.

    It takes the network, the images, the labels and a batch size, and has `has_risen()`.
    """

    def __attrs_post_init__(self) -> None:
        settle_rate(self)
        if not (self.epochs or self.min_steps):
            raise InputError("epochs and min_steps are both 0: there is nothing to train for.")

    def rate_at(self, step: int, steps: int) -> float:
        """Return the learning rate at one of all `steps`, counted from 0."""
        warmup_steps = round(self.warmup * steps)
        if step < warmup_steps:
            return self.learning_rate * (step + 1) / warmup_steps
        if self.schedule == "cosine":
            angle = math.pi * (step - warmup_steps) / (steps - warmup_steps)
            return self.learning_rate * (1 + math.cos(angle)) / 2
        return self.learning_rate


@attrs.frozen
class Setup:
    """What a regularizer is told when a fit starts."""

    widths: Mapping[str, int]
    """The number of units in each layer, input side first."""
    n_classes: int
    seed: int
    device: str

    @property
    def last_layer(self) -> str:
        """The name of the layer next to the output."""
        return list(self.widths)[-1]
