"""The head `mteb-knn`."""

from collections.abc import Mapping
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge

from dataeff_core import Array, Task
from dataeff_heads.models import row_batches


@attrs.frozen(eq=False, kw_only=True)
class NeighboursModel:
    """The labelled items, of which the `k` nearest vote on each tag."""

    labelled: Array
    tags: Array
    k: int = attrs.field(converter=int)

    def probabilities(self, features: Array) -> Array:
        """Return the share of the neighbours that have each tag."""
        labelled = self.labelled.astype(float)
        squared_lengths = np.square(labelled).sum(1)
        shares = np.empty((len(features), self.tags.shape[1]))
        for rows in row_batches(len(features), max(len(labelled), self.k * self.tags.shape[1])):
            distances = squared_lengths - 2 * features[rows] @ labelled.T
            nearest = np.argpartition(distances, self.k - 1, axis=1)[:, : self.k]
            shares[rows] = self.tags[nearest].mean(1)
        return shares

    def predict(self, features: Array) -> Array:
        return self.probabilities(features) > 0.5

    def state(self) -> dict[str, Array]:
        return {"labelled": self.labelled, "tags": self.tags, "k": np.array(self.k)}


@attrs.frozen
class MtebKnn:
    """Gives an item the tags that most of its nearest labelled items have.

    This is how MTEB scores embeddings on tags: by the Euclidean distance between the vectors as they are.
    `k` is the number of neighbours.
    """

    title: ClassVar[str] = "MTEB's nearest neighbours"
    paper: ClassVar[str] = "Muennighoff et al. (2023), MTEB, arXiv:2210.07316"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    targets: ClassVar[tuple[str, ...]] = ("tags",)
    gives_features: ClassVar[bool] = False

    k: int = attrs.field(default=5, validator=ge(1))

    def fit(self, task: Task) -> NeighboursModel:
        train = task.train
        return NeighboursModel(labelled=train.items, tags=train.labels, k=min(self.k, len(train)))

    @staticmethod
    def restore(state: Mapping[str, Array]) -> NeighboursModel:
        return NeighboursModel(labelled=state["labelled"], tags=state["tags"], k=state["k"])
