"""Uncertainty sampling by the margin (Scheffer, Decomain and Wrobel, 2001)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query
from dataeff_selectors.common import shuffled_unlabelled
from dataeff_selectors.uncertainty import UNCERTAINTY


@attrs.frozen
class Margin:
    """Label the items with the smallest gap between their two likeliest classes; at first, random ones.

    With tags, those are the items with a tag whose probability is closest to 0.5.
    """

    paper: ClassVar[str] = "Scheffer, Decomain and Wrobel (2001)"
    targets: ClassVar[tuple[str, ...]] = tuple(UNCERTAINTY)

    def choose(self, query: Query) -> Array:
        rows = shuffled_unlabelled(query)
        margins = UNCERTAINTY[query.target].margins(query.probabilities()[rows])
        return rows[np.argsort(margins, kind="stable")[: query.count]]
