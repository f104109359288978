"""What a selector is asked."""

from collections.abc import Callable

import attrs
import numpy as np

from dataeff_core.contract.samples import Array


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
    """Returns (N, classes), from the learner fitted to the labels so far. Without labels, all are alike."""

    @property
    def unlabelled(self) -> Array:
        """The rows to choose from."""
        return np.setdiff1d(np.arange(len(self.pool)), self.labelled)


@attrs.frozen
class RandomSelector:
    """Label items at random, whatever their classes."""

    def choose(self, query: Query) -> Array:
        order = np.random.RandomState(query.seed).permutation(len(query.pool))
        return order[~np.isin(order, query.labelled)][: query.count]
