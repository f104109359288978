"""BADGE (Ash, Zhang, Krishnamurthy, Langford and Agarwal, 2020)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Query


@attrs.frozen
class Badge:
    """BADGE: label items of which the learner is unsure, and which are unlike each other.

    They are the seeds of k-means++ on the gradients of a last linear layer.
    """

    paper: ClassVar[str] = (
        "Ash, Zhang, Krishnamurthy, Langford and Agarwal (2020), Deep Batch Active Learning"
    )

    def choose(self, query: Query) -> Array:
        rows, random = query.unlabelled, np.random.RandomState(query.seed)
        # Each gradient is the outer product of these two, so a product of gradients needs neither built.
        features, errors = query.features()[rows], query.probabilities()[rows].astype(float)
        errors[np.arange(len(rows)), errors.argmax(1)] -= 1
        lengths = np.einsum("nd,nd->n", features, features) * np.einsum("nc,nc->n", errors, errors)
        chosen, distances = [lengths.argmax()], np.full(len(rows), np.inf)
        while len(chosen) < query.count:
            last = chosen[-1]
            products = (features @ features[last]) * (errors @ errors[last])
            # The floor lets copies of chosen items be drawn once nothing else is left.
            np.minimum(distances, np.maximum(lengths + lengths[last] - 2 * products, 1e-30), out=distances)
            distances[last] = 0
            chosen.append(random.choice(len(rows), p=distances / distances.sum()))
        return rows[chosen]
