"""Uncertainty sampling by the entropy (Settles, 2009)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query
from dataeff_selectors.common import shuffled_unlabelled


@attrs.frozen
class Entropy:
    """Label the items of which the learner is least sure, by entropy. The first round is random."""

    paper: ClassVar[str] = "Settles (2009), Active Learning Literature Survey"

    def choose(self, query: Query) -> Array:
        from scipy.special import entr

        rows = shuffled_unlabelled(query)
        return rows[np.argsort(-entr(query.probabilities()[rows]).sum(1), kind="stable")[: query.count]]
