"""ProbCover (Yehuda, Dekel, Hacohen and Weinshall, 2022)."""

import warnings
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query
from dataeff_selectors.coverage import SAMPLE, cover, directions


@attrs.frozen
class ProbCover:
    """ProbCover: label the items that have the most neighbours which no label covers yet.

    The radius is the largest at which the share `purity` of the balls lie within one k-means cluster.
    """

    paper: ClassVar[str] = (
        "Yehuda, Dekel, Hacohen and Weinshall (2022), Active Learning Through a Covering Lens"
    )

    purity: float = attrs.field(default=0.95, validator=[attrs.validators.gt(0), attrs.validators.le(1)])

    def choose(self, query: Query) -> Array:
        points = directions(query.features())
        edge = self.edge(points, query.n_classes, query.seed)
        return cover(query, points, lambda products: products > edge)

    def edge(self, points: Array, n_classes: int, seed: int) -> float:
        """Return the product of a ball's centre with a point on its edge, which is 1 − radius² / 2."""
        from sklearn.cluster import KMeans

        sample = points[np.random.RandomState(seed).permutation(len(points))[:SAMPLE]]
        with warnings.catch_warnings(action="ignore"):  # copies give fewer clusters
            clusters = KMeans(min(n_classes, len(sample)), n_init=1, random_state=seed).fit_predict(sample)
        products = (sample[clusters == c] @ sample[clusters != c].T for c in np.unique(clusters))
        nearest_other = np.concatenate([block.max(1, initial=-1) for block in products])
        return float(np.quantile(nearest_other, self.purity))
