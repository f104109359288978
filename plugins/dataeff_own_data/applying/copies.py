"""Finds exact and near copies among items, such as the frames of a video."""

import re

import numpy as np

from dataeff_core import Array
from dataeff_core.contract import as_items, as_vectors, item_keys
from dataeff_own_data.applying.trust import distances
from dataeff_own_data.reading.cells import plain_text

_RADIUS = {"images": 0.25, "texts": 0.25}
_OTHER_RADIUS = 0.05
"""Radii are shares of the distance that three in four pairs of items exceed."""
_DIMENSIONS, _BLOCK = 256, 500


def find_copies(items: Array, n_known: int, kind: str) -> tuple[Array, Array]:
    """Return which items after the first `n_known` copy one of those, and which copy an earlier other."""
    vectors = _vectors(items, kind)
    sample = vectors[-_BLOCK:].astype(float)
    pairs = distances(sample, sample)
    pairs = pairs[pairs > 1e-6 * pairs.max()]
    radius = _RADIUS.get(kind, _OTHER_RADIUS) * (np.quantile(pairs, 0.25) if len(pairs) else 0)
    keys = np.unique(np.array(item_keys(items)), return_inverse=True)[1]
    of_known, of_new = [], []
    for start in range(n_known, len(items), _BLOCK):
        block = slice(start, start + _BLOCK)
        close = distances(vectors[block], vectors[: block.stop]) <= radius
        close |= keys[block, None] == keys[: block.stop]
        of_known.append(close[:, :n_known].any(1))
        of_new.append(np.tril(close[:, n_known:], start - n_known - 1).any(1))
    return np.concatenate(of_known), np.concatenate(of_new)


def _vectors(items: Array, kind: str) -> Array:
    if kind == "texts":
        items = as_items([re.sub(r"[\s.,;:!?'\"]+", " ", plain_text(text)).strip() for text in items])
    if kind == "vectors":
        items = (items - items.mean(0)) / np.where(np.ptp(items, axis=0) > 0, items.std(0, float), 1)
    width = as_vectors(items[:1], kind).shape[1]
    projection = (
        np.random.default_rng(0).standard_normal((width, _DIMENSIONS), np.float32)
        if width > _DIMENSIONS
        else None
    )
    parts = (as_vectors(items[start : start + _BLOCK], kind) for start in range(0, len(items), _BLOCK))
    vectors = np.concatenate([part if projection is None else part @ projection for part in parts])
    return np.asarray(vectors - vectors.mean(0))
