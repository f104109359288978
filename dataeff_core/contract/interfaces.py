"""What each kind of entry must have. An entry is an attrs class, whose fields are its parameters.

Nothing inherits from these. To have mypy check a class, annotate its hook: `-> dict[str, type[Learner]]`.
What an entry may declare besides is in `Traits`.
"""

import typing
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from dataeff_core.contract.dataset import Data
from dataeff_core.contract.protocol import Point
from dataeff_core.contract.query import Query
from dataeff_core.contract.recipe import Setup
from dataeff_core.contract.samples import Array, Task

if TYPE_CHECKING:
    from torch import nn

REQUIRED_METHOD = {
    "dataset": "load",
    "learner": "fit",
    "regularizer": "start",
    "protocol": "run",
    "selector": "choose",
}


class Dataset(typing.Protocol):
    """An entry that gives data."""

    def load(self) -> Data:
        """Return the same arrays at every call."""


class Classifier(typing.Protocol):
    """A model that gives labels. For numbers, an optional `intervals(items, level)` gives (N, 2)."""

    def predict(self, items: Array, /) -> Array:
        """Return a class number for each item; or its number; or its tags, as bools (N, T)."""


class Encoder(typing.Protocol):
    """A model that gives features."""

    def features(self, items: Array, /) -> Array:
        """Return one vector for each item. Without `predict`, the standard linear probe classifies them."""


class Scorer(typing.Protocol):
    """A model that gives probabilities."""

    def probabilities(self, items: Array, /) -> Array:
        """Return (N, classes), with rows that sum to 1; or a probability for each tag.

        Without `predict`, the likeliest class wins, and a tag is given from 0.5.
        """


Model = Classifier | Encoder | Scorer
"""What `fit` returns. It may be several of these. It gets items as `fit` did, and treats each on its own."""


class Learner(typing.Protocol):
    """An entry that fits a model: a `Classifier`, an `Encoder`, a `Scorer`, or several at once."""

    def fit(self, task: Task, /) -> Model:
        """Return a new model. All randomness comes from `task.seed`."""


class Regularizer(typing.Protocol):
    """An entry that changes how a network trains."""

    def start(self, setup: Setup, /) -> "nn.Module":
        """Return a new `dataeff_core.nn.Effect`, for one fit in the shared training loop."""


class Protocol(typing.Protocol):
    """An entry that draws samples and scores a model. Its `summary` says how to report that."""

    def run(self, data: Data, point: Point, bench: Any, /) -> Mapping[str, float]:
        """Return one trial's metrics.

        `bench` is a `Bench`. Draw only from `bench.random`, and fit only through `bench.fit`.
        """


class Selector(typing.Protocol):
    """An entry that chooses what to label."""

    def choose(self, query: Query, /) -> Array:
        """Return `query.count` distinct rows of `query.pool`, none of them labelled yet."""


class Likeliest:
    """Gives a model that has `probabilities` its `predict`. The bench then computes them only once."""

    __slots__ = ()

    def probabilities(self, items: Array) -> Array:
        raise NotImplementedError

    def predict(self, items: Array) -> Array:
        return np.asarray(self.probabilities(items).argmax(1))
