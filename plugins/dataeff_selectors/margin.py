"""Uncertainty sampling by the margin (Scheffer, Decomain and Wrobel, 2001)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query
from dataeff_selectors.common import margins, shuffled_unlabelled


@attrs.frozen
class Margin:
    """Label the items with the smallest gap between their two likeliest classes; at first, random ones."""

    paper: ClassVar[str] = "Scheffer, Decomain and Wrobel (2001)"

    def choose(self, query: Query) -> Array:
        rows = shuffled_unlabelled(query)
        return rows[np.argsort(margins(query.probabilities()[rows]), kind="stable")[: query.count]]
