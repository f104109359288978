"""After TypiClust (Hacohen, Dekel and Weinshall, 2022)."""

import warnings
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query

_MOST_DIMENSIONS = 128


@attrs.frozen
class Typical:
    """Label the item nearest the centre of each of the largest k-means clusters that have no label yet."""

    paper: ClassVar[str] = "Hacohen, Dekel and Weinshall (2022), Active Learning on a Budget"
    targets = ("class", "number", "tags")

    def choose(self, query: Query) -> Array:
        from sklearn.cluster import KMeans
        from sklearn.decomposition import PCA

        features = query.features()
        if min(features.shape) > _MOST_DIMENSIONS:
            features = PCA(_MOST_DIMENSIONS, svd_solver="randomized", random_state=query.seed).fit_transform(
                features
            )
        count = len(query.labelled) + query.count
        # With few clusters, a start that splits one class and joins two others costs a whole class.
        starts = min(10, max(1, 200 // count))
        with warnings.catch_warnings(action="ignore"):  # copies give fewer clusters
            found = KMeans(count, n_init=starts, random_state=query.seed).fit(features)
        clusters = found.labels_
        distances = np.square(features - found.cluster_centers_[clusters]).sum(1)
        rows = query.unlabelled[np.lexsort((distances[query.unlabelled], clusters[query.unlabelled]))]
        # Each row's turn in its cluster, after the labels that this already has.
        turn = np.arange(len(rows)) - np.searchsorted(clusters[rows], clusters[rows])
        turn += np.bincount(clusters[query.labelled], minlength=count)[clusters[rows]]
        return rows[np.lexsort((-np.bincount(clusters)[clusters[rows]], turn))[: query.count]]
