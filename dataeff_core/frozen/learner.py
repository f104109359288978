"""A learner that only has to encode."""

from typing import ClassVar, Literal

import attrs

from dataeff_core.contract.samples import Array, Task
from dataeff_core.frozen.cache import image_keys
from dataeff_core.frozen.encoding import Encoding
from dataeff_core.frozen.graph import LARGEST_POOL, graph_of
from dataeff_core.frozen.model import FrozenModel

Head = Literal["probe", "kernel", "nearest-mean", "graph"]


@attrs.frozen(kw_only=True)
class FrozenLearner:
    """Subclass it and write `encode`. `head` classifies the features; "graph" also uses the pool."""

    keeps_features: ClassVar[bool] = True
    """False where encoding is quicker than reading from the cache."""
    standardizes_vectors: ClassVar[bool] = False
    """Whether the features of vectors, as from a table, get mean 0 and variance 1 on the training side."""

    head: Head = "probe"

    def encode(self, images: Array, device: str) -> Array:
        """From float32 (N, C, H, W) to (N, D), each image on its own."""
        raise NotImplementedError(f"{type(self).__name__} needs an encode(images, device) method.")

    @property
    def uses_unlabelled(self) -> bool:
        return self.head == "graph"

    def fit(self, task: Task) -> FrozenModel:
        pool = task.unlabelled if self.uses_unlabelled else None
        encoding = Encoding.of(self, task.device, task.train.images if pool is None else pool)
        graph = None if pool is None else graph_of(encoding, pool, task.n_classes)
        return FrozenModel(encoding, graph, self.head, task.train, task.n_classes)

    def pool_features(self, pool: Array, n_classes: int, device: str) -> Array:
        encoding = Encoding.of(self, device, pool)
        graph = graph_of(encoding, pool, n_classes) if self.uses_unlabelled else None
        if graph and len(pool) <= LARGEST_POOL:
            return graph.rows
        features = encoding.features(pool)
        return graph.place(image_keys(pool), features) if graph else features
