"""Selectors: which images to label. `random`, the default, is the core's."""

import attrs
import numpy as np

from dataeff_core import Array, DataInfo, Query, Selector, hookimpl
from dataeff_selectors.typical import Typical


@attrs.frozen
class Coreset:
    """Again and again, the image farthest from all that are labelled (Sener and Savarese, 2018)."""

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


@attrs.frozen
class Margin:
    """The images with the smallest gap between their two likeliest classes. Its first round is random."""

    def suits(self, info: DataInfo) -> bool:
        return not Typical().suits(info)

    def choose(self, query: Query) -> Array:
        order = np.random.RandomState(query.seed).permutation(len(query.pool))
        order = order[~np.isin(order, query.labelled)]
        second, first = np.sort(query.probabilities()[order], axis=1)[:, -2:].T
        return order[np.argsort(first - second, kind="stable")[: query.count]]


@hookimpl
def dataeff_selectors() -> dict[str, type[Selector]]:
    return {"typical": Typical, "coreset": Coreset, "margin": Margin}
