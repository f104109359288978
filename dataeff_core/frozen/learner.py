"""A learner that only has to encode: its features are cached, and any learner on vectors is its head."""

import functools
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core.base.clock import note_pretraining
from dataeff_core.base.errors import ContractError
from dataeff_core.base.seeding import call_seeded
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.heads import NamedHead
from dataeff_core.contract.interfaces import Learner
from dataeff_core.contract.items import item_keys, kind_of
from dataeff_core.contract.samples import Array, Samples, Task
from dataeff_core.contract.traits import Traits
from dataeff_core.fitting.model import Classified, Pipeline, TrainedModel
from dataeff_core.frozen.cache import FeatureCache, encoder_key


@attrs.frozen(kw_only=True)
class FrozenLearner:
    """Subclass it and write `encode`. `head` classifies the features, and is any learner on vectors."""

    keeps_features: ClassVar[bool] = True
    """False where encoding is quicker than reading from the cache."""
    standardizes_vectors: ClassVar[bool] = False
    """Whether the features of vectors, as from a table, get mean 0 and variance 1 on the training side."""
    head_parameters: ClassVar[tuple[str, ...]] = ("head",)
    """The parameters that have no part in the features."""

    head: str | Learner = "probe"

    def encode(self, images: Array, device: str) -> Array:
        """Turn N items into an array (N, D), each item on its own. Images are float32 (N, C, H, W)."""
        raise NotImplementedError(f"{type(self).__name__} needs an encode(items, device) method.")

    @property
    def head_learner(self) -> Any:
        """The learner that `head` names."""
        if isinstance(self.head, NamedHead):
            return self.head.learner
        return _installed_head(self.head) if isinstance(self.head, str) else self.head

    @property
    def uses_unlabelled(self) -> bool:
        return Traits.of(self.head_learner, "learner").uses_unlabelled

    @property
    def transductive(self) -> bool:
        return Traits.of(self.head_learner, "learner").transductive

    def fit(self, task: Task) -> "FrozenModel":
        pool = task.unlabelled if self.uses_unlabelled else None
        encoding = Encoding.of(self, task.device, task.train.items if pool is None else pool)

        def encoded(samples: Samples) -> Samples:
            return attrs.evolve(samples, items=encoding.features(samples.items))

        on_features = attrs.evolve(
            task,
            unlabelled=None if pool is None else encoding.features(pool),
            train=encoded(task.train),
            validation=task.validation and encoded(task.validation),
        )
        return FrozenModel(encoding, self.head_learner, on_features)

    def pool_features(self, pool: Array, n_classes: int, device: str) -> Array:
        features = Encoding.of(self, device, pool).features(pool)
        of_head = Traits.of(self.head_learner, "learner").pool_features(features, n_classes, device)
        return features if of_head is None else of_head


@functools.cache
def _installed_head(text: str) -> Any:
    return Catalog().head(text).instance


@attrs.frozen(eq=False)
class Encoding:
    """An encoder with its cache, and the standardization of its features."""

    encoder: Any
    device: str
    key: str
    centre: Array | float = 0.0
    scale: Array | float = 1.0

    @classmethod
    def of(cls, learner: Any, device: str, training_side: Array) -> "Encoding":
        note_pretraining(Traits.of(learner, "learner").pretrained or False)
        key = encoder_key(learner, without=learner.head_parameters) if learner.keeps_features else ""
        encoding = cls(learner, device, key)
        if not (learner.standardizes_vectors and kind_of(training_side) == "vectors"):
            return encoding
        features = encoding.features(training_side)
        deviations = np.where(np.ptp(features, axis=0) > 0, features.std(0, dtype=float), 1)
        return attrs.evolve(encoding, centre=features.mean(0, dtype=float), scale=deviations)

    def features(self, items: Array) -> Array:
        if self.encoder.keeps_features:
            features = FeatureCache.of(self.key).get(item_keys(items), lambda rows: self._encode(items[rows]))
        else:
            features = self._encode(items.copy())
        is_scaled = isinstance(self.scale, np.ndarray)
        return ((features - self.centre) / self.scale).astype(np.float32) if is_scaled else features

    def _encode(self, items: Array) -> Array:
        features = np.asarray(self.encoder.encode(items, self.device))
        if features.ndim != 2 or len(features) != len(items) or not features.size:
            raise ContractError(
                f"encode() returned shape {features.shape} for {len(items)} items. Return shape (N, D)."
            )
        if features.dtype.kind not in "biuf" or not np.isfinite(features).all():
            raise ContractError("encode() must return finite numbers. Look for a division by zero.")
        return features.astype(np.float32, copy=False)


@attrs.frozen(eq=False, slots=False)
class FrozenModel(Pipeline):
    """An encoding under a head. That is fitted at the first prediction: matching features needs none."""

    encoding: Encoding
    head: Any
    task: Task
    """What the head is fitted to: its items are features."""

    def features(self, items: Array) -> Array:
        return self.encoding.features(items)

    def classify(self, items: Array) -> Classified:
        return self._trained.classify(self.features(items))

    def predict(self, items: Array) -> Array:
        return self.classify(items)[0]

    def probabilities(self, items: Array) -> Array:
        if (probabilities := self.classify(items)[1]) is None:
            raise ContractError(f"The head {type(self.head).__name__} gives no probabilities.")
        return probabilities

    @cached_property
    def _trained(self) -> TrainedModel:
        task, transductive = self.task, Traits.of(self.head, "learner").transductive
        model = call_seeded(
            task.seed, lambda: self.head.fit(attrs.evolve(task, train=task.train.for_learner()))
        )
        return TrainedModel(
            model, task.train, task.n_classes, np.arange(task.n_classes), "vectors", transductive
        )
