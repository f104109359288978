"""Exact nearest neighbours among unit vectors, and the copies that they reveal."""

import math

import numpy as np

from dataeff_core import Array

_BLOCK = 256
_SEARCHED = 48
"""Near copies are looked for among this many neighbours."""
_SAME, _CROWDED, _NEAR = 1e-4, 0.01, 0.1
"""Squared distances, as shares of the mean over all pairs."""
_GAP = 3.0


def nearest(queries: Array, points: Array, count: int) -> tuple[Array, Array]:
    """Return each query's squared distances to its `count` nearest points, in order, and their rows.

    The points are dealt into groups. Only the `count` groups with the largest maxima can hold the nearest,
    and a maximum costs far less than a partial sort.
    """
    count = min(count, len(points))
    depth = math.isqrt(len(points) // count)
    width = math.ceil(len(points) / depth)
    padded = np.full((min(_BLOCK, len(queries)), depth * width), -np.inf, np.float32)
    squares, rows = np.empty((len(queries), count), np.float32), np.empty((len(queries), count), np.int32)
    for start in range(0, len(queries), _BLOCK):
        part = slice(start, start + _BLOCK)
        products = padded[: len(queries[part])]
        np.matmul(queries[part], points.T, out=products[:, : len(points)])
        groups = np.argpartition(products.reshape(-1, depth, width).max(1), -count)[:, -count:]
        candidates = (groups[:, :, None] + width * np.arange(depth)).reshape(len(products), -1)
        lines = np.arange(len(products))[:, None]
        best = candidates[lines, np.argpartition(products[lines, candidates], -count)[:, -count:]]
        rows[part] = best[lines, np.lexsort((best, -products[lines, best]))]
        squares[part] = np.maximum(2 - 2 * products[lines, rows[part]], 0)
    return squares, rows


def mean_square(points: Array) -> float:
    """Return the mean squared distance between two of these unit vectors."""
    return float(2 - 2 * np.square(points.mean(0, dtype=float)).sum())


def count_copies(squares: Array, scale: float) -> Array:
    """Count the copies that head each row of `nearest`, where `scale` is the points' `mean_square`.

    Copies are all but equal to the item, or near it and followed by a gap in the distances. Where they are
    too many for the row to reach the gap, they show by being very near and all about equally far.
    """
    is_last = squares <= max(_SAME * scale, 1e-5)  # rounding leaves equal vectors a little apart
    gaps = _GAP * (1 + 10 / np.arange(1, squares.shape[1]))  # after few points, chance leaves wider ones
    is_last[:, :-1] |= (squares[:, :-1] < _NEAR * scale) & (squares[:, 1:] > gaps * squares[:, :-1])
    is_last[:, -1] |= squares[:, -1] < np.minimum(_CROWDED * scale, _GAP * squares[:, :2].max(1))
    return np.asarray((is_last * np.arange(1, squares.shape[1] + 1)).max(1))


def distinct_neighbours(points: Array, count: int) -> tuple[Array, Array, Array]:
    """Keep one point of each set of copies. Return the rows kept, and `nearest` among the others kept.

    Copies would otherwise fill each other's lists of neighbours, and a graph would fall into islands.
    """
    kept, scale = np.arange(len(points)), mean_square(points)
    while True:
        squares, rows = nearest(points[kept], points[kept], max(_SEARCHED, count + 1))
        copies = count_copies(squares, scale)
        stays = _first_of_each(rows, copies)
        kept = kept[stays]
        if copies.max() < _SEARCHED:  # else a list was too short to hold all copies
            break
    squares, rows = squares[stays, : min(count + 1, len(kept))], rows[stays, : min(count + 1, len(kept))]
    outdated, rows = ~stays[rows].all(1), np.cumsum(stays)[rows] - 1
    squares[outdated], rows[outdated] = nearest(points[kept[outdated]], points[kept], count + 1)
    return kept, squares[:, 1:], rows[:, 1:]


def _first_of_each(rows: Array, copies: Array) -> Array:
    """Mark the points that stay. Copies of dropped points do not follow, or a dense curve would vanish."""
    stays, taken = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    for row in np.flatnonzero(copies > 1):
        same = np.append(rows[row, : copies[row]], row)
        if taken[row]:
            continue
        is_first = not taken[same].any()
        if is_first:
            taken[same], stays[same] = True, False
        stays[row] = is_first
    return stays
