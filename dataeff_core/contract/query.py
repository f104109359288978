"""What a selector is asked."""

from collections.abc import Callable

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.samples import Array
from dataeff_core.contract.targets import Target, target_of


def _no_intervals() -> Array:
    raise ContractError("This query has no intervals.")


@attrs.frozen(eq=False, kw_only=True)
class Query:
    """A request to a selector: choose `count` more rows of `pool` to label."""

    pool: Array
    labelled: Array
    """The rows of the pool that have a label already."""
    labels: Array
    """The labels of those rows."""
    count: int
    n_classes: int
    seed: int
    device: str
    features: Callable[[], Array]
    """Returns the learner's features of the pool, (N, D); or the pool's plain values if it has none."""
    probabilities: Callable[[], Array]
    """Returns (N, classes or tags), from the learner fitted to the labels so far. At first, all are alike."""
    intervals: Callable[[], Array] = _no_intervals
    """For numbers, in place of `probabilities`: returns the ends of the learner's 90% intervals, (N, 2)."""

    @property
    def target(self) -> Target:
        """The kind of the labels: "class", "number" or "tags"."""
        return target_of(self.labels)

    @property
    def unlabelled(self) -> Array:
        """The rows to choose from."""
        return np.setdiff1d(np.arange(len(self.pool)), self.labelled)


@attrs.frozen
class RandomSelector:
    """Label items at random, whatever their labels."""

    targets = ("class", "number", "tags")

    def choose(self, query: Query) -> Array:
        order = np.random.RandomState(query.seed).permutation(len(query.pool))
        return order[~np.isin(order, query.labelled)][: query.count]
