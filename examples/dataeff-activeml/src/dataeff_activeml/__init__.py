"""A scikit-activeml strategy as a dataeff selector."""

import attrs
import numpy as np

from dataeff_core import Array, Query, Selector, hookimpl


@attrs.frozen
class TypiClust:
    """scikit-activeml's TypiClust: the densest image, among its `k` neighbours, of each uncovered cluster."""

    k: int = attrs.field(default=5, validator=attrs.validators.ge(1))

    def choose(self, query: Query) -> Array:
        from skactiveml import pool

        features = query.features()
        if len(np.unique(features, axis=0)) < len(query.labelled) + query.count:
            return query.unlabelled[: query.count]  # too few distinct images for its clusters
        labels = np.full(len(query.pool), np.nan)  # scikit-activeml's mark for "not labelled"
        labels[query.labelled] = query.labels
        strategy = pool.TypiClust(
            k=self.k, random_state=query.seed, cluster_algo_dict={"random_state": query.seed}
        )
        return strategy.query(features, labels, batch_size=query.count)


@hookimpl
def dataeff_selectors() -> dict[str, type[Selector]]:
    return {"typiclust": TypiClust}
