"""What several selectors need of a query."""

import numpy as np

from dataeff_core import Array, Query


def shuffled_unlabelled(query: Query) -> Array:
    """Return the rows to choose from in a random order, which then breaks ties."""
    order = np.random.RandomState(query.seed).permutation(len(query.pool))
    return order[~np.isin(order, query.labelled)]
