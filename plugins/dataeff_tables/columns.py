"""An encoder of a table's whole rows: numbers, categories, dates and texts together."""

import json
import math
from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core import Array, DataInfo, FrozenLearner, InputError, Learner, Task, Traits
from dataeff_core.base import Spec, parse
from dataeff_core.contract import Column
from dataeff_core.frozen import Encoding, named_learner
from dataeff_tables.column_weights import column_weights

_USUAL_TEXT_ENCODER = "sentences"
_BOUND = 3
"""No scaled number lies further from 0."""
_TRIMMED_SHARE, _LEAST_TO_TRIM = 0.01, 10
_MOST_QUARTILE_RANGES = 3


@attrs.frozen
class Columns(FrozenLearner):
    """A table's whole rows under any `head`: numbers scaled so that no wild cell matters, and texts embedded.

    `text` is the encoder of texts; by default `sentences`. Beside a text, the labels weigh each column.
    """

    title = "Columns"
    paper: ClassVar[str] = "dataeff's own"
    inputs: ClassVar[tuple[str, ...]] = ("vectors", "rows")
    keeps_features = False
    encoder_parameters: ClassVar[tuple[str, ...]] = ("text",)

    text: str | Learner | None = None

    @property
    def text_encoder(self) -> Any:
        return named_learner(self.text or _USUAL_TEXT_ENCODER)

    # Its traits are those of the encoder that `text` names. The usual one counts only once it meets a text.

    @property
    def _text_traits(self) -> Traits:
        return Traits.of(self.text_encoder, "learner") if self.text else Traits()

    @property
    def pretrained(self) -> bool | str | None:
        return self._text_traits.pretrained

    @property
    def gives_class_features(self) -> bool:
        return bool(self.text and self.text_encoder.gives_class_features)

    def cannot_take(self, info: DataInfo) -> str | None:
        if info.inputs != "rows":
            return "the table has no texts to compare with the classes" if self.gives_class_features else None
        traits = Traits.of(self.text_encoder, "learner")
        if "texts" not in traits.inputs:
            return f"{self.text} takes no texts"
        return traits.cannot_take(attrs.evolve(info, inputs="texts"))

    def weights_digest(self, download: bool) -> str | None:
        return self._text_traits.weights_digest(download)

    def pinned(self) -> dict[str, str]:
        if not isinstance(self.text, str):
            return {}
        [spec] = parse(self.text)
        return {"text": str(Spec(spec.name, {**spec.params, **(self._text_traits.pinned() or {})}))}

    def cached_encoders(self) -> dict[str, Any]:
        encoders = self.text_encoder.cached_encoders() if self.text else {}
        return {name or str(self.text): encoder for name, encoder in encoders.items()}

    # Its features

    def encode(self, items: Array, device: str) -> Array:
        """Return the features before anything is fitted."""
        return ColumnsEncoding(self, device, key="").features(items)

    def fit_encoding(self, task: Task) -> "ColumnsEncoding":
        items = task.train.items if task.unlabelled is None else task.unlabelled
        values, texts = _values_and_texts(items)
        is_flag = np.asarray(np.isin(values, (0, 1)).all(axis=0))
        encoding = ColumnsEncoding(
            self,
            task.device,
            key="",
            centre=np.where(is_flag, 0, np.median(values, axis=0)),
            scale=np.where(is_flag, 1, _robust_spreads(values)),
            is_flag=is_flag,
        )
        if not texts:
            return encoding

        features = encoding.features(items)
        offsets = features.mean(axis=0)
        sources = _feature_columns(task.columns, values.shape[1], len(texts), features.shape[1])
        labelled = encoding.features(task.train.items) if task.train else features[:0]
        weights = column_weights(labelled - offsets, task.train, sources, features.var(axis=0))
        digest = Traits.of(self.text_encoder, "learner").weights_digest(True) or ""
        return attrs.evolve(encoding, offsets=offsets, weights=weights, text_digest=digest)

    def restored_encoding(self, state: Mapping[str, Array], device: str) -> "ColumnsEncoding":
        digest = str(state.get("text_digest", ""))
        if digest and digest != Traits.of(self.text_encoder, "learner").weights_digest(True):
            raise InputError(
                "Since this model was saved, its encoder of texts has other weights. Fit it again."
            )
        arrays: dict[str, Any] = {**state, "text_digest": digest}
        return ColumnsEncoding(self, device, key="", **arrays)

    def class_features(self, task: Task, encoding: Encoding) -> Array | None:
        """Return the classes' embeddings in the place of each text, and zeros for the other columns."""
        if not self.gives_class_features:
            return None
        text_encoding = self.text_encoder.restored_encoding({}, task.device)
        embeddings = self.text_encoder.class_features(task, text_encoding)
        values, texts = _values_and_texts(_example(task))
        zeros = np.zeros((task.n_classes, values.shape[1]), np.float32)
        return np.hstack([zeros, *[embeddings / math.sqrt(len(texts))] * len(texts)])

    def feature_columns(self, task: Task, encoding: Encoding) -> tuple[Column, ...]:
        example = _example(task)
        values, texts = _values_and_texts(example)
        if not texts:
            return task.columns
        return _feature_columns(
            task.columns, values.shape[1], len(texts), encoding.features(example).shape[1]
        )


@attrs.frozen(eq=False, kw_only=True)
class ColumnsEncoding(Encoding):
    """Scales the numbers by `centre` and `scale`, adds the texts' embeddings, and centres and weighs all."""

    is_flag: Array | bool = False
    offsets: Array | float = 0.0
    weights: Array | float = 1.0
    text_digest: str = ""
    """Identifies the weights of the encoder of texts."""

    @property
    def state(self) -> dict[str, Array]:
        names = ("centre", "scale", "is_flag", "offsets", "weights", "text_digest")
        return {name: np.asarray(getattr(self, name)) for name in names}

    def features(self, items: Array) -> Array:
        values, texts = _values_and_texts(items)
        scaled = (values - self.centre) / self.scale
        softly_clipped = scaled / np.sqrt(1 + np.square(scaled / _BOUND))
        parts = [np.where(self.is_flag, scaled.clip(-_BOUND, _BOUND), softly_clipped)]
        for column in texts:
            embeddings = self.encoder.text_encoder.restored_encoding({}, self.device).features(column)
            parts.append(embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True).clip(min=1e-12))
        return np.asarray((np.hstack(parts, dtype=np.float32) - self.offsets) * self.weights, np.float32)


def _values_and_texts(items: Array) -> tuple[Array, list[Array]]:
    """Return the numbers of vectors or rows, (N, D), and each of their columns of texts."""
    if not items.dtype.hasobject:
        return items.astype(float), []
    rows = np.array([json.loads(row) for row in items], object)
    is_text = np.array([isinstance(value, str) for value in rows[0]])
    return rows[:, ~is_text].astype(float), list(rows[:, is_text].T)


def _robust_spreads(values: Array) -> Array:
    """Return the standard deviation of each column's middle 98%, or of all of it if that is constant."""
    n_trimmed = math.ceil(_TRIMMED_SHARE * len(values)) if len(values) >= _LEAST_TO_TRIM else 0
    spreads = np.sort(values, axis=0)[n_trimmed : len(values) - n_trimmed].std(axis=0)
    # A mark such as -9999 may stand in more cells than are trimmed.
    lower, upper = np.quantile(values, (0.25, 0.75), axis=0)
    spreads = np.where(upper > lower, np.minimum(spreads, _MOST_QUARTILE_RANGES * (upper - lower)), spreads)
    spreads = np.where(spreads > 0, spreads, values.std(axis=0))
    return np.asarray(np.where(spreads > 0, spreads, 1))


def _feature_columns(
    of_items: tuple[Column, ...], n_values: int, n_texts: int, width: int
) -> tuple[Column, ...]:
    """Return the source of each feature of rows: first their numbers, and then each text's embedding."""
    values = [column for column in of_items if column.kind != "text"]
    texts = [column for column in of_items if column.kind == "text"]
    if not of_items:
        values = [Column(f"value {number}", "number") for number in range(n_values)]
        texts = [Column(f"text {number}", "text") for number in range(n_texts)]
    return (*values, *(column for column in texts for _ in range((width - n_values) // n_texts)))


def _example(task: Task) -> Array:
    return (task.train.items if task.train or task.unlabelled is None else task.unlabelled)[:1]
