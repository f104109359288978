"""After Uncertainty Herding (Bae, Oliveira and Sutherland, 2025)."""

from typing import ClassVar

import attrs

from dataeff_core import Array, DataInfo, Query
from dataeff_selectors.coverage import cover, directions
from dataeff_selectors.herding import gaussian
from dataeff_selectors.uncertainty import UNCERTAINTY


@attrs.frozen
class UnsureHerding:
    """Label as `herding` does, counting most the items of which the learner is unsure."""

    title: ClassVar[str] = "Unsure herding"
    paper: ClassVar[str] = "Bae, Oliveira and Sutherland (2025), Uncertainty Herding"
    targets: ClassVar[tuple[str, ...]] = tuple(UNCERTAINTY)

    def suits(self, info: DataInfo) -> bool:
        """It is the default of `suggest` at every budget: with no labels yet, it is `herding`."""
        return info.target in self.targets

    def choose(self, query: Query) -> Array:
        weights = UNCERTAINTY[query.target].weights(query.probabilities())
        return cover(query, directions(query.features()), gaussian, weights)
