"""How a network is trained. It needs no torch, so that entries can name it while they stay instant."""

from typing import Literal

import attrs


@attrs.frozen(kw_only=True)
class Recipe:
    """Train for `epochs`, or for as many more as `min_steps` takes.

    With a validation set, it is scored every `validate_every` epochs. `rises` stops once its loss has risen
    that many times in total. `keep_best` restores the weights of the lowest validation error.
    """

    epochs: int
    optimizer: Literal["adam", "adadelta"] = "adam"
    learning_rate: float = 0.001
    batch_size: int = 32
    min_steps: int = 0
    validate_every: int = 1
    rises: int | None = None
    keep_best: bool = False
