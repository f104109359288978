"""The features of several encoders, side by side."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core import Array, DataInfo, FrozenLearner, Learner, Task, Traits
from dataeff_core.base import Spec, parse
from dataeff_core.contract import Column, joint_pretraining, kind_of
from dataeff_core.frozen import Encoding, named_learner

_NO_SPREAD = 1e-6


@attrs.frozen
class Joined(FrozenLearner):
    """The features of several `encoders` side by side, under any `head`. Each keeps its own cache.

    Each part is scaled so that all vary equally on the training side.
    """

    title = "Joined encoders"
    paper: ClassVar[str] = "dataeff's own"
    keeps_features = False
    encoder_parameters: ClassVar[tuple[str, ...]] = ("encoders",)
    params_for_check: ClassVar[Mapping[str, Any]] = {"encoders": ["raw", "raw"]}

    encoders: tuple[str | Learner, ...] = attrs.field(converter=tuple[Any, ...])
    parts: tuple[Any, ...] = attrs.field(init=False, eq=False, repr=False)
    inputs: tuple[str, ...] = attrs.field(init=False, eq=False, repr=False)

    @parts.default
    def _named_parts(self) -> tuple[Any, ...]:
        if len(self.encoders) < 2:
            raise ValueError("encoders must list two or more, as in encoders=[backbone, raw].")
        return tuple(map(named_learner, self.encoders))

    @inputs.default
    def _shared_inputs(self) -> tuple[str, ...]:
        first, *others = (traits.inputs for traits in self._traits)
        shared = tuple(kind for kind in first if all(kind in inputs for inputs in others))
        if not shared:
            raise ValueError("its encoders take different kinds of data.")
        return shared

    # Its traits are those of its parts together.

    @property
    def _traits(self) -> list[Traits]:
        return [Traits.of(part, "learner") for part in self.parts]

    @property
    def pretrained(self) -> bool | str:
        return joint_pretraining(self._traits)

    @property
    def gives_class_features(self) -> bool:
        return any(part.gives_class_features for part in self.parts)

    def cannot_take(self, info: DataInfo) -> str | None:
        reasons = (traits.cannot_take(info) for traits in self._traits)
        return next(filter(None, reasons), None)

    def weights_digest(self, download: bool) -> str | None:
        digests = [traits.weights_digest(download) for traits in self._traits]
        if "" in digests:
            return ""
        return " ".join(filter(None, digests)) or None

    def image_side(self) -> int | None:
        sides = (part.image_side() for part in self.parts if hasattr(part, "image_side"))
        return max(filter(None, sides), default=None)

    def pinned(self) -> dict[str, list[str]]:
        texts = []
        for encoder, traits in zip(self.encoders, self._traits, strict=True):
            if not isinstance(encoder, str):
                return {}
            [spec] = parse(encoder)
            texts.append(str(Spec(spec.name, {**spec.params, **(traits.pinned() or {})})))
        return {"encoders": texts}

    def cached_encoders(self) -> dict[str, Any]:
        return {
            inner_name or name: encoder
            for name, part in zip(self._names, self.parts, strict=True)
            for inner_name, encoder in part.cached_encoders().items()
        }

    @property
    def _names(self) -> list[str]:
        return [str(each) if isinstance(each, str) else repr(each) for each in self.encoders]

    # Its features

    def encode(self, items: Array, device: str) -> Array:
        """Return the parts' features side by side, before anything is fitted."""
        return np.hstack([part.restored_encoding({}, device).features(items) for part in self.parts])

    def fit_encoding(self, task: Task) -> "JoinedEncoding":
        encodings = [part.fit_encoding(task) for part in self.parts]
        items = task.train.items if task.unlabelled is None else task.unlabelled
        spreads = [_spread(_scaled_features(encoding, items)) if len(items) else 0 for encoding in encodings]
        if min(spreads) < _NO_SPREAD:
            spreads = [1] * len(encodings)
        # The squares of the weights sum to 1, so a joined vector has unit length too.
        weights = 1 / np.array(spreads)
        weights = (weights / np.linalg.norm(weights)).astype(np.float32)
        return JoinedEncoding(self, task.device, key="", parts=encodings, weights=weights)

    def restored_encoding(self, state: Mapping[str, Array], device: str) -> "JoinedEncoding":
        encodings = []
        for number, part in enumerate(self.parts):
            prefix = f"{number}."
            own = {key.removeprefix(prefix): array for key, array in state.items() if key.startswith(prefix)}
            encodings.append(part.restored_encoding(own, device))
        weights = state.get("weights", np.ones(len(encodings), np.float32))
        return JoinedEncoding(self, device, key="", parts=encodings, weights=weights)

    def class_features(self, task: Task, encoding: Any) -> Array | None:
        """Return each part's class features at unit length, and zeros where a part has none."""
        if not self.gives_class_features:
            return None
        blocks = []
        for part, part_encoding, width in zip(self.parts, encoding.parts, encoding.widths(task), strict=True):
            features = part.class_features(task, part_encoding)
            blocks.append(
                np.zeros((task.n_classes, width), np.float32) if features is None else _unit(features)
            )
        return np.hstack(blocks)

    def feature_columns(self, task: Task, encoding: Any) -> tuple[Column, ...]:
        columns: list[Column] = []
        for number, (name, width) in enumerate(zip(self._names, encoding.widths(task), strict=True), 1):
            columns += [Column(f"{number}: {name}", "encoder")] * width
        return tuple(columns)


@attrs.frozen(eq=False, kw_only=True)
class JoinedEncoding(Encoding):
    """The encodings of the parts, and the factor on each."""

    parts: Sequence[Encoding]
    weights: Array

    @property
    def state(self) -> dict[str, Array]:
        of_parts = {
            f"{number}.{key}": array
            for number, part in enumerate(self.parts)
            for key, array in part.state.items()
        }
        return {"weights": self.weights, **of_parts}

    def features(self, items: Array) -> Array:
        pairs = zip(self.weights, self.parts, strict=True)
        return np.hstack([weight * _scaled_features(part, items) for weight, part in pairs])

    def widths(self, task: Task) -> list[int]:
        """Return each part's number of features."""
        example = _example(task)
        return [part.features(example).shape[1] for part in self.parts]


def _scaled_features(encoding: Encoding, items: Array) -> Array:
    """Return a part's features at unit length. Those of a table's rows stay, since their length matters."""
    features = encoding.features(items)
    is_table = kind_of(items) == "vectors" and encoding.encoder.standardizes_vectors
    return features if is_table else _unit(features)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12))


def _spread(features: Array) -> float:
    """Return the root mean square distance from the mean."""
    return float(np.sqrt(features.var(0, dtype=float).sum()))


def _example(task: Task) -> Array:
    """Return one item: of the task if it has any, and else a blank one."""
    for items in (task.train.items, task.unlabelled):
        if items is not None and len(items):
            return items[:1]
    items = task.train.items
    return np.array([""], object) if items.dtype.hasobject else np.zeros((1, *items.shape[1:]), items.dtype)
