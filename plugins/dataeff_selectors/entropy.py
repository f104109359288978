"""Uncertainty sampling by the entropy (Settles, 2009)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query
from dataeff_selectors.common import shuffled_unlabelled
from dataeff_selectors.uncertainty import UNCERTAINTY


@attrs.frozen
class Entropy:
    """Label the items of which the learner is least sure, by entropy. The first round is random."""

    paper: ClassVar[str] = "Settles (2009), Active Learning Literature Survey"
    targets: ClassVar[tuple[str, ...]] = tuple(UNCERTAINTY)

    def choose(self, query: Query) -> Array:
        rows = shuffled_unlabelled(query)
        entropies = UNCERTAINTY[query.target].entropies(query.probabilities()[rows])
        return rows[np.argsort(-entropies, kind="stable")[: query.count]]
