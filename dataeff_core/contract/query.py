"""What a selector is asked."""

from collections.abc import Callable

import attrs
import numpy as np

from dataeff_core.contract.samples import Array


@attrs.frozen(eq=False, kw_only=True)
class Query:
    """Choose `count` more rows of `pool` to label. `labels` are those of the rows in `labelled`."""

    pool: Array
    labelled: Array
    labels: Array
    count: int
    n_classes: int
    seed: int
    device: str
    features: Callable[[], Array]
    """The pool as the trial's learner sees it, (N, D); its plain values where the learner cannot tell."""
    probabilities: Callable[[], Array]
    """(N, classes), from the learner fitted on the labels so far; all alike while there are none."""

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
