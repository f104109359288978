"""A head on frozen features."""

from collections.abc import Callable
from functools import cached_property

import attrs

from dataeff_core.contract.interfaces import Likeliest
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.frozen.cache import image_keys
from dataeff_core.frozen.encoding import Encoding
from dataeff_core.frozen.graph import Graph
from dataeff_core.frozen.heads import fit_nearest_mean
from dataeff_core.frozen.kernel_head import fit_kernel_head
from dataeff_core.frozen.probe import fit_probe


@attrs.frozen(eq=False, slots=False)
class FrozenModel(Likeliest):
    """The head is fitted at the first prediction: matching by features needs none."""

    encoding: Encoding
    graph: Graph | None
    head: str
    train: Samples
    n_classes: int

    def features(self, images: Array) -> Array:
        return self.encoding.features(images)

    def probabilities(self, images: Array) -> Array:
        return self._classify(*self._views(images))

    def _views(self, images: Array) -> list[Array]:
        """The features, and with a graph also the places in it."""
        if self.graph is None:
            return [self.features(images)]
        features = self.encoding.features(images, keys := image_keys(images))
        return [features, self.graph.place(keys, features)]

    @cached_property
    def _classify(self) -> Callable[..., Array]:
        views, labels = self._views(self.train.images), self.train.labels
        if self.head == "probe":
            return fit_probe(views[0], labels, self.n_classes).probabilities
        if self.head == "nearest-mean":
            return fit_nearest_mean(views[0], labels, self.n_classes)
        return fit_kernel_head(views, labels, self.n_classes)
