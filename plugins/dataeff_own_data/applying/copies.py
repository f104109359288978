"""Finds exact and near copies among items, such as the frames of a video."""

import re

import numpy as np

from dataeff_core import Array
from dataeff_core.contract import as_items, as_vectors, item_keys
from dataeff_own_data.applying.novelty import distances
from dataeff_own_data.reading.cells import plain_text

_RADIUS = {"images": 0.25, "texts": 0.25}
_OTHER_RADIUS = 0.05
"""Radii are shares of the distance that three in four pairs of items exceed."""
_MOST_DIMENSIONS, _BATCH = 256, 500


def find_copies(items: Array, n_known: int, kind: str) -> tuple[Array, Array]:
    """Return which items after the first `n_known` copy one of those, and which copy an earlier other."""
    vectors = _short_vectors(items, kind)
    radius = _RADIUS.get(kind, _OTHER_RADIUS) * _usual_distance(vectors[-_BATCH:].astype(float))
    _, contents = np.unique(np.array(item_keys(items)), return_inverse=True)
    copies_known, copies_earlier = [], []
    for start in range(n_known, len(items), _BATCH):
        stop = start + _BATCH
        is_close = distances(vectors[start:stop], vectors[:stop]) <= radius
        is_close |= contents[start:stop, None] == contents[:stop]
        copies_known.append(is_close[:, :n_known].any(1))
        copies_earlier.append(np.tril(is_close[:, n_known:], start - n_known - 1).any(1))
    return np.concatenate(copies_known), np.concatenate(copies_earlier)


def _usual_distance(vectors: Array) -> float:
    """Return the distance that three in four pairs of different vectors exceed."""
    pairs = distances(vectors, vectors)
    pairs = pairs[pairs > 1e-6 * pairs.max()]
    return float(np.quantile(pairs, 0.25)) if len(pairs) else 0.0


def _short_vectors(items: Array, kind: str) -> Array:
    """Return centred vectors that keep the items' distances, by a random projection if they are long."""
    if kind == "texts":
        items = as_items([re.sub(r"[\s.,;:!?'\"]+", " ", plain_text(text)).strip() for text in items])
    if kind == "vectors":
        spread = np.where(np.ptp(items, axis=0) > 0, items.std(0, float), 1)
        items = (items - items.mean(0)) / spread
    batches = (as_vectors(items[start : start + _BATCH], kind) for start in range(0, len(items), _BATCH))
    width = as_vectors(items[:1], kind).shape[1]
    if width > _MOST_DIMENSIONS:
        projection = np.random.default_rng(0).standard_normal((width, _MOST_DIMENSIONS), np.float32)
        batches = (batch @ projection for batch in batches)
    vectors = np.concatenate(list(batches))
    return np.asarray(vectors - vectors.mean(0))
