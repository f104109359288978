"""Bounds the memory of work on many rows."""

from collections.abc import Callable, Iterator

import numpy as np

from dataeff_core import Array

_ROWS = 2048


def batches(count: int) -> Iterator[slice]:
    """Yield `count` rows, a batch at a time."""
    for start in range(0, count, _ROWS):
        yield slice(start, start + _ROWS)


def in_batches(function: Callable[[Array], Array], vectors: Array) -> Array:
    """Return the number that a function gives for each vector."""
    numbers = np.empty(len(vectors))
    for rows in batches(len(vectors)):
        numbers[rows] = function(vectors[rows])
    return numbers


def sample_rows(count: int, most: int) -> Array:
    """Return all of `count` rows, or a fixed random sample if there are over `most`."""
    return np.sort(np.random.RandomState(0).permutation(count)[:most])
