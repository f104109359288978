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

        labels = np.full(len(query.pool), np.nan)  # scikit-activeml's mark for "not labelled"
        labels[query.labelled] = query.labels
        strategy = pool.TypiClust(
            k=self.k, random_state=query.seed, cluster_algo_dict={"random_state": query.seed}
        )
        rows = strategy.query(query.features(), labels, batch_size=query.count)
        # Among equal images it repeats itself, so other rows fill up.
        rows = np.r_[rows[~np.isin(rows, query.labelled)], query.unlabelled]
        return np.array(list(dict.fromkeys(rows))[: query.count])


@hookimpl
def dataeff_selectors() -> dict[str, type[Selector]]:
    return {"typiclust": TypiClust}
