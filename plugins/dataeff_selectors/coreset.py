"""The greedy k-centre selector (Sener and Savarese, 2018)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query


@attrs.frozen
class Coreset:
    """Label, one by one, the item that is farthest from all labelled ones."""

    paper: ClassVar[str] = "Sener and Savarese (2018), A Core-Set Approach"
    targets = ("class", "number", "tags")

    def choose(self, query: Query) -> Array:
        features = query.features()
        lengths = np.square(features).sum(1)
        chosen = [*query.labelled] or [np.random.RandomState(query.seed).randint(len(features))]
        distances = np.full(len(features), np.inf)
        for place in range(len(query.labelled) + query.count - 1):
            row = chosen[place]
            np.minimum(distances, lengths + lengths[row] - 2 * (features @ features[row]), out=distances)
            distances[row] = -np.inf
            if place == len(chosen) - 1:
                chosen.append(distances.argmax())
        return np.array(chosen[len(query.labelled) :])
