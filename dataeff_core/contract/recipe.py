"""How a network is trained. It needs no torch, so that entries can name it while they stay instant."""

import math
from collections.abc import Callable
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
    """Train for `epochs`, or for as many more as `min_steps` takes.

    The rate climbs over the first `warmup` share of the steps, then follows the `schedule`. `momentum` and
    `nesterov` are SGD's. AdaDelta's `learning_rate` is 1 by default.
    `weight_decay` is decoupled under AdamW, and otherwise added to the gradient.

    With a validation set, it is scored every `validate_every` epochs. `rises` stops once its loss has risen
    that many times in total. `keep_best` restores the weights of the lowest validation error. `rise_test` is
    a class that judges rises in place of a whole pass: it takes the network, the images, the labels and a
    batch size, and has `has_risen()`. `quick_rises=True` stands for that of `cnn1`.
    """

    epochs: int = attrs.field(validator=_whole(0))
    optimizer: OptimizerName = attrs.field(default="adam", validator=_one_of(get_args(OptimizerName)))
    learning_rate: float = attrs.field(
        default=UsualRate(0.001), validator=_number("above 0", lambda x: x > 0)
    )
    momentum: float = attrs.field(default=0.9, validator=_number("from 0 to below 1", lambda x: 0 <= x < 1))
    nesterov: bool = attrs.field(default=False, validator=_one_of((True, False)))
    weight_decay: float = attrs.field(default=0.0, validator=_number("0 or more", lambda x: x >= 0))
    schedule: ScheduleName = attrs.field(default="constant", validator=_one_of(get_args(ScheduleName)))
    warmup: float = attrs.field(
        default=0.0, validator=_number("a share of the steps, from 0 to below 1", lambda x: 0 <= x < 1)
    )
    batch_size: int = attrs.field(default=32, validator=_whole(1))
    min_steps: int = attrs.field(default=0, validator=_whole(0))
    validate_every: int = attrs.field(default=1, validator=_whole(1))
    rises: int | None = attrs.field(default=None, validator=attrs.validators.optional(_whole(0)))
    keep_best: bool = attrs.field(default=False, validator=_one_of((True, False)))
    quick_rises: bool = attrs.field(default=False, validator=_one_of((True, False)))
    rise_test: Callable[..., Any] | None = None

    def __attrs_post_init__(self) -> None:
        settle_rate(self)
        if not (self.epochs or self.min_steps):
            raise InputError("epochs and min_steps are both 0: there is nothing to train for.")

    def rate_at(self, step: int, steps: int) -> float:
        """The learning rate at one of all `steps`, counted from 0."""
        climb = round(self.warmup * steps)
        if step < climb:
            return self.learning_rate * (step + 1) / climb
        if self.schedule == "cosine":
            return self.learning_rate * (1 + math.cos(math.pi * (step - climb) / (steps - climb))) / 2
        return self.learning_rate
