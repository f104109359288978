"""A learner that only has to encode: its features are cached, and any learner on vectors is its head."""

import functools
import timeit
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core.base.clock import note_pretraining
from dataeff_core.base.errors import ContractError
from dataeff_core.base.seeding import call_seeded
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.heads import reads_class_features
from dataeff_core.catalog.parts import NamedLearner
from dataeff_core.contract.interfaces import Learner
from dataeff_core.contract.items import item_keys, kind_of, loaded
from dataeff_core.contract.samples import Array, Column, Samples, Task
from dataeff_core.contract.targets import Predicted
from dataeff_core.contract.traits import Traits
from dataeff_core.fitting.model import Pipeline, TrainedModel
from dataeff_core.frozen.cache import FeatureCache, encoder_key


@attrs.frozen(kw_only=True)
class FrozenLearner:
    """Subclass it and write `encode`. `head` classifies the features, and is any learner on vectors.

    An optional method `encode_names(names, device)` turns C texts into an array (C, D) in the same space.
    """

    keeps_features: ClassVar[bool] = True
    """False where encoding is quicker than reading from the cache."""
    standardizes_vectors: ClassVar[bool] = False
    """Whether the features of vectors, as from a table, get mean 0 and variance 1 on the training side."""
    head_parameters: ClassVar[tuple[str, ...]] = ("head",)
    """The parameters that have no part in the features."""
    encoder_parameters: ClassVar[tuple[str, ...]] = ()
    """The parameters that name another encoder, or a list of them. `named_learner` gives each one."""
    uses_class_features: ClassVar[bool] = False  # as a head itself, it would change their space

    head: str | Learner = "probe"

    def encode(self, images: Array, device: str) -> Array:
        """Turn N items into an array (N, D), each item on its own. Images are float32 (N, C, H, W)."""
        raise NotImplementedError(f"{type(self).__name__} needs an encode(items, device) method.")

    @property
    def head_learner(self) -> Any:
        """The learner that `head` names."""
        return named_learner(self.head, as_head=True)

    @property
    def uses_unlabelled(self) -> bool:
        return Traits.of(self.head_learner, "learner").uses_unlabelled

    @property
    def targets(self) -> tuple[str, ...]:
        return Traits.of(self.head_learner, "learner").targets

    @property
    def transductive(self) -> bool:
        return Traits.of(self.head_learner, "learner").transductive

    @property
    def gives_class_features(self) -> bool:
        """Whether it embeds the classes' names."""
        return hasattr(self, "encode_names")

    @property
    def head_reads_class_features(self) -> bool:
        return reads_class_features(self.head_learner)

    @property
    def uses_class_names(self) -> bool:
        return self.gives_class_features and self.head_reads_class_features

    @property
    def needs_labels(self) -> bool:
        head_needs_labels = getattr(self.head_learner, "needs_labels", not self.head_reads_class_features)
        return bool(head_needs_labels) or not self.gives_class_features

    @property
    def needs_class_features(self) -> bool:
        """Whether its head needs them, and it gives none."""
        return Traits.of(self.head_learner, "learner").needs_class_features and not self.gives_class_features

    def fit(self, task: Task) -> "FrozenModel":
        if not self.uses_unlabelled:
            task = attrs.evolve(task, unlabelled=None, guesses=None)
        encoding = self.fit_encoding(task)
        class_features = self.class_features(task, encoding)
        pool = None if task.unlabelled is None else encoding.features(task.unlabelled)
        other_features = pool if class_features is None else class_features

        def encoded(samples: Samples) -> Samples:
            if not samples and other_features is not None:
                return attrs.evolve(samples, items=other_features[:0])
            return attrs.evolve(samples, items=encoding.features(samples.items))

        on_features = attrs.evolve(
            task,
            unlabelled=pool,
            train=encoded(task.train),
            validation=task.validation and encoded(task.validation),
            class_features=class_features,
            columns=self.feature_columns(task, encoding),
        )
        if class_features is not None and class_features.shape[1] != on_features.train.items.shape[1]:
            raise ContractError("encode_names() and encode() gave vectors of different lengths.")
        return FrozenModel(encoding, self.head_learner, on_features)

    def fit_encoding(self, task: Task) -> "Encoding":
        """Return what turns items into features. It may learn from the task."""
        return Encoding.of(
            self, task.device, task.train.items if task.unlabelled is None else task.unlabelled
        )

    def restored_encoding(self, state: Mapping[str, Array], device: str) -> "Encoding":
        """Return the encoding whose `state` a saved model holds."""
        encoding = Encoding.of(self, device, np.empty(0, object))
        if np.ndim(state.get("scale", 1)) == 0:
            return encoding
        return attrs.evolve(encoding, centre=state["centre"], scale=state["scale"])

    def class_features(self, task: Task, encoding: "Encoding") -> Array | None:
        """Return the encoded `task.descriptions`, or None if it embeds no names."""
        return encoding.class_features(task.descriptions) if self.gives_class_features else None

    def feature_columns(self, task: Task, encoding: "Encoding") -> tuple[Column, ...]:
        """Return where each feature comes from. A table's columns stay if they are only standardized."""
        keeps_columns = task.columns and self.standardizes_vectors and task.train
        if keeps_columns and encoding.features(task.train.items[:1]).shape[1] == len(task.columns):
            return task.columns
        return ()

    def pool_features(self, pool: Array, n_classes: int, device: str) -> Array:
        no_labels = Samples(pool[:0], np.empty(0, int))
        task = Task(no_labels, None, n_classes, device=device, unlabelled=pool)
        features = self.fit_encoding(task).features(pool)
        of_head = Traits.of(self.head_learner, "learner").pool_features(features, n_classes, device)
        return features if of_head is None else of_head

    def cache_key(self) -> str:
        """Return the key of its `FeatureCache`."""
        return encoder_key(self, without=self.head_parameters)

    def cached_encoders(self) -> dict[str, Any]:
        """Return the encoders that keep its features, each by its text. It is itself under ""."""
        return {"": self} if self.keeps_features or Traits.of(self, "learner").pretrained else {}

    def estimated_seconds(self, items: Array | None) -> float:
        """Return the rough time for one such item on one core, without loading the encoder; or 0."""
        flops = Traits.of(self, "learner").flops_per_item
        if not flops:
            return 0
        matrix = np.ones((512, 512), np.float32)
        seconds = min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=20))
        return flops * seconds / len(matrix) ** 3  # a network gets about half the speed of this product


def named_learner(value: Any, *, as_head: bool = False) -> Any:
    """Return the learner that a parameter names. In a program, it may be that learner itself."""
    if isinstance(value, NamedLearner):
        return value.learner
    return _installed_learner(value, as_head) if isinstance(value, str) else value


@functools.cache
def _installed_learner(text: str, as_head: bool) -> Any:
    return (Catalog().head(text) if as_head else Catalog().choose("learner", text)[0]).instance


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
        key = learner.cache_key() if learner.keeps_features else ""
        encoding = cls(learner, device, key)
        if not (learner.standardizes_vectors and kind_of(training_side) == "vectors" and len(training_side)):
            return encoding
        features = encoding.features(training_side)
        deviations = np.where(np.ptp(features, axis=0) > 0, features.std(0, dtype=float), 1)
        return attrs.evolve(encoding, centre=features.mean(0, dtype=float), scale=deviations)

    @property
    def state(self) -> dict[str, Array]:
        """All that it has learnt, as plain arrays."""
        return {"centre": np.asarray(self.centre), "scale": np.asarray(self.scale)}

    def class_features(self, names: Sequence[str]) -> Array:
        """Return what the encoder's `encode_names` gives."""

        def compute(rows: Array | slice) -> Array:
            features = self.encoder.encode_names(list(names), self.device)
            return _checked(features, len(names), "encode_names")[rows]

        if not self.encoder.keeps_features:
            return compute(slice(None))
        cache = FeatureCache.of(encoder_key(self.encoder, without=["head"], variant="names"))
        return cache.get(item_keys(np.array(names, object)), compute)

    def features(self, items: Array) -> Array:
        if self.encoder.keeps_features:
            features = FeatureCache.of(self.key).get(item_keys(items), lambda rows: self._encode(items[rows]))
        else:
            features = self._encode(items.copy())
        is_scaled = isinstance(self.scale, np.ndarray)
        return ((features - self.centre) / self.scale).astype(np.float32) if is_scaled else features

    def _encode(self, items: Array) -> Array:
        return _checked(self.encoder.encode(loaded(items), self.device), len(items), "encode")


def _checked(output: Any, count: int, method: str) -> Array:
    features = np.asarray(output)
    if features.ndim != 2 or len(features) != count or not features.size:
        raise ContractError(
            f"{method}() returned shape {features.shape} for {count} items. Return shape (N, D)."
        )
    if features.dtype.kind not in "biuf" or not np.isfinite(features).all():
        raise ContractError(f"{method}() must return finite numbers. Look for a division by zero.")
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

    def classify(self, items: Array) -> Predicted:
        return self.trained.classify(self.features(items))

    def predict(self, items: Array) -> Array:
        return self.classify(items)[0]

    def probabilities(self, items: Array) -> Array:
        _, probabilities = self.classify(items)
        if probabilities is None or self.task.target.uncertainty != "probabilities":
            raise ContractError(f"The head {type(self.head).__name__} gives no probabilities.")
        return probabilities

    def intervals(self, items: Array, level: float) -> Array:
        intervals = self.trained.intervals(self.features(items), level)
        if intervals is None:
            raise ContractError(f"The head {type(self.head).__name__} gives no intervals.")
        return intervals

    @cached_property
    def trained(self) -> TrainedModel:
        """The fitted head."""
        task, transductive = self.task, Traits.of(self.head, "learner").transductive
        model = call_seeded(
            task.seed, lambda: self.head.fit(attrs.evolve(task, train=task.train.for_learner()))
        )
        return TrainedModel(
            model, task.train, task.n_classes, np.arange(task.n_classes), "vectors", transductive
        )
