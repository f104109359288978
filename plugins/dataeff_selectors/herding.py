"""MaxHerding (Bae, Noh and Sutherland, 2024)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query
from dataeff_selectors.coverage import cover, directions


def gaussian(products: Array) -> Array:
    """Turn products of unit vectors into exp(−|a − b|²), in place."""
    products -= 1
    products *= 2
    return np.asarray(np.exp(products, out=products))


@attrs.frozen
class Herding:
    """Label the items that bring the whole pool closest to a labelled item."""

    paper: ClassVar[str] = (
        "Bae, Noh and Sutherland (2024), Generalized Coverage for More Robust Low-Budget Active Learning"
    )
    targets = ("class", "number", "tags")

    def choose(self, query: Query) -> Array:
        return cover(query, directions(query.features()), gaussian)
