"""A learner's model with its outputs checked."""

import abc
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.interfaces import Likeliest
from dataeff_core.contract.items import loaded, prepared, values_per_item
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.contract.targets import Predicted, checked_intervals
from dataeff_core.fitting.probe import Probe, fit_probe

_VALUES_PER_CALL = 64_000_000


class Pipeline(abc.ABC):
    """A model that ends in a `TrainedModel`, and so gives checked answers in one pass."""

    @abc.abstractmethod
    def classify(self, items: Array) -> Predicted: ...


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

    def classify(self, items: Array) -> Predicted:
        """Return the predictions, and their probabilities or 90% intervals if the model has them."""
        labels, uncertainty = self._classify(items)
        if len(self.known_classes) == self.n_classes:
            return labels, uncertainty
        if uncertainty is None:
            return self.known_classes[labels], None
        of_all = np.zeros((len(items), self.n_classes), uncertainty.dtype)
        of_all[:, self.known_classes] = uncertainty
        return self.known_classes[labels], of_all

    def intervals(self, items: Array, level: float) -> Array | None:
        """Return (N, 2) ends that should hold this share of the numbers, or None if the model has none."""
        if isinstance(self.model, Pipeline) and self.classify(items[:1])[1] is None:
            return None
        return checked_intervals(partial(self._output, items), level)

    def encode(self, items: Array) -> Array:
        """Return the model's features."""
        if not hasattr(self.model, "features"):
            raise ContractError("This protocol matches features, and the model has no features(items).")
        return self._call("features", items, 2, "one vector per item, shape (N, D)")

    def _classify(self, items: Array) -> Predicted:
        model = self.model
        if isinstance(model, Pipeline):
            labels, each = zip(*map(model.classify, self._batches(items)), strict=True)
            return np.concatenate(labels), None if each[0] is None else np.concatenate(each)
        predicted = self.train.target.predicted(partial(self._output, items), len(self.known_classes))
        if predicted:
            return predicted
        probabilities = self._probe.probabilities(self.encode(items))
        return probabilities.argmax(1), probabilities

    @cached_property
    def _probe(self) -> Probe:
        labels = np.searchsorted(self.known_classes, self.train.labels)
        return fit_probe(self.encode(self.train.items), labels, len(self.known_classes))

    def _output(self, items: Array, method: str, ndim: int, wanted: str, *arguments: Any) -> Array | None:
        """Return what a method gives, or None if the model has no such method of its own."""
        is_derived = getattr(type(self.model), method, None) is Likeliest.predict
        if is_derived or not callable(getattr(self.model, method, None)):
            return None
        return self._call(method, items, ndim, wanted, *arguments)

    def _batches(self, items: Array) -> Iterator[Array]:
        step = len(items) if self.transductive else max(1, _VALUES_PER_CALL // values_per_item(items))
        return (prepared(items[start : start + step], self.inputs) for start in range(0, len(items), step))

    def _call(self, method: str, items: Array, ndim: int, wanted: str, *arguments: Any) -> Array:
        outputs = []
        for batch in self._batches(items):
            given = batch if isinstance(self.model, Pipeline) else loaded(batch)
            returned = getattr(self.model, method)(given, *arguments)
            is_pair_of_ends = method == "intervals" and isinstance(returned, tuple)
            output = np.column_stack(returned) if is_pair_of_ends else np.asarray(returned)
            if output.ndim != ndim or len(output) != len(batch) or not output.size:
                raise ContractError(
                    f"{method}() returned shape {output.shape} for {len(batch)} items. Return {wanted}."
                )
            if output.dtype.kind not in "biuf":
                raise ContractError(f"{method}() returned values of type {output.dtype}. Return numbers.")
            is_open_end = np.isinf(output) if method == "intervals" else False
            if not np.all(np.isfinite(output) | is_open_end):
                raise ContractError(f"{method}() returned NaN or infinity. Look for a division by zero.")
            outputs.append(output.astype(np.int64) if output.dtype == bool else output)
        return np.concatenate(outputs)
