"""A learner's model with its outputs checked."""

import abc
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.interfaces import Likeliest
from dataeff_core.contract.items import loaded, prepared, values_per_item
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.fitting.probe import Probe, fit_probe

Classified = tuple[Array, Array | None]
"""Labels, and probabilities if the model has them."""
_VALUES_PER_CALL = 64_000_000


class Pipeline(abc.ABC):
    """A model that ends in a `TrainedModel`, and so gives checked labels and probabilities in one pass."""

    @abc.abstractmethod
    def classify(self, items: Array) -> Classified: ...


@attrs.frozen(eq=False, slots=False)
class TrainedModel:
    """The result of a fit. It holds the model and what that was trained on, and nothing of any trial."""

    model: Any
    train: Samples
    n_classes: int
    known_classes: Array
    """The class that each of the model's numbers stands for: it may have been shown only some."""
    inputs: str | None = None
    transductive: bool = False
    settings: Mapping[str, Any] = attrs.Factory(dict)
    """What tuning chose."""

    def __attrs_post_init__(self) -> None:
        methods = ("predict", "features", "probabilities")
        if not (isinstance(self.model, Pipeline) or any(hasattr(self.model, name) for name in methods)):
            raise ContractError(
                f"fit() returned {type(self.model).__name__}. Return a model with predict(items), "
                "probabilities(items) or features(items)."
            )

    def classify(self, items: Array) -> Classified:
        """Return labels, and probabilities if the model has them."""
        labels, probabilities = self._classify(items)
        if probabilities is None:
            return self.known_classes[labels], None
        of_all = np.zeros((len(items), self.n_classes), probabilities.dtype)
        of_all[:, self.known_classes] = probabilities
        return self.known_classes[labels], of_all

    def encode(self, items: Array) -> Array:
        """Return the model's features."""
        if not hasattr(self.model, "features"):
            raise ContractError("This protocol matches features, and the model has no features(items).")
        return self._call("features", items, 2, "one vector per item, shape (N, D)")

    def _classify(self, items: Array) -> Classified:
        model = self.model
        if isinstance(model, Pipeline):
            labels, each = zip(*map(model.classify, self._batches(items)), strict=True)
            return np.concatenate(labels), None if each[0] is None else np.concatenate(each)
        predicts = (
            hasattr(model, "predict") and getattr(type(model), "predict", None) is not Likeliest.predict
        )
        if callable(getattr(model, "probabilities", None)):
            probabilities = self._probabilities(items)
        elif predicts:
            return self._labels(items), None
        else:
            probabilities = self._probe.probabilities(self.encode(items))
        return self._labels(items) if predicts else probabilities.argmax(1), probabilities

    @cached_property
    def _probe(self) -> Probe:
        labels = np.searchsorted(self.known_classes, self.train.labels)
        return fit_probe(self.encode(self.train.items), labels, len(self.known_classes))

    def _labels(self, items: Array) -> Array:
        labels, count = (
            self._call("predict", items, 1, "one label per item, shape (N,)"),
            len(self.known_classes),
        )
        if np.any(labels != labels.round()) or labels.min() < 0 or labels.max() >= count:
            raise ContractError(
                f"predict() returned values from {labels.min()} to {labels.max()}. "
                f"Return whole class numbers from 0 to {count - 1}."
            )
        return labels.astype(np.int64)

    def _probabilities(self, items: Array) -> Array:
        count = len(self.known_classes)
        wanted = f"shape (N, {count}), with rows of 0 or more that sum to 1"
        values = self._call("probabilities", items, 2, wanted)
        sums = values.sum(1, dtype=float)
        if values.shape[1] != count or values.min() < 0 or np.abs(sums - 1).max() > 0.01:
            raise ContractError(
                f"probabilities() returned shape {values.shape}, with rows that sum to {sums.min():.3g} to "
                f"{sums.max():.3g} and a least value of {values.min():.3g}. Return {wanted}."
            )
        return values

    def _batches(self, items: Array) -> Iterator[Array]:
        step = len(items) if self.transductive else max(1, _VALUES_PER_CALL // values_per_item(items))
        return (prepared(items[start : start + step], self.inputs) for start in range(0, len(items), step))

    def _call(self, method: str, items: Array, ndim: int, wanted: str) -> Array:
        outputs = []
        for batch in self._batches(items):
            output = np.asarray(
                getattr(self.model, method)(batch if isinstance(self.model, Pipeline) else loaded(batch))
            )
            if output.ndim != ndim or len(output) != len(batch) or not output.size:
                raise ContractError(
                    f"{method}() returned shape {output.shape} for {len(batch)} items. Return {wanted}."
                )
            if output.dtype.kind not in "biuf":
                raise ContractError(f"{method}() returned values of type {output.dtype}. Return numbers.")
            if not np.isfinite(output).all():
                raise ContractError(f"{method}() returned NaN or infinity. Look for a division by zero.")
            outputs.append(output.astype(np.int64) if output.dtype == bool else output)
        return np.concatenate(outputs)
