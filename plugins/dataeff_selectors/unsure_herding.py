"""After Uncertainty Herding (Bae, Oliveira and Sutherland, 2025)."""

from typing import ClassVar

import attrs

from dataeff_core import Array, DataInfo, Query
from dataeff_selectors.common import margins
from dataeff_selectors.coverage import cover, directions
from dataeff_selectors.herding import gaussian


@attrs.frozen
class UnsureHerding:
    """Label as `herding` does, counting most the items of which the learner is unsure."""

    title: ClassVar[str] = "Unsure herding"
    paper: ClassVar[str] = "Bae, Oliveira and Sutherland (2025), Uncertainty Herding"

    def suits(self, info: DataInfo) -> bool:
        """It is the default of `suggest` at every budget: with no labels yet, it is `herding`."""
        return True

    def choose(self, query: Query) -> Array:
        return cover(query, directions(query.features()), gaussian, 1 - margins(query.probabilities()))
