"""A fitted model as a protocol gets it."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.metrics import balanced_accuracy
from dataeff_core.contract.samples import Array, Samples, to_unit_floats
from dataeff_core.frozen.probe import fit_probe

if TYPE_CHECKING:
    from dataeff_core.execution.bench import Bench

_VALUES_PER_CALL = 64_000_000


@attrs.define(eq=False)
class Fitted:
    """A model with its outputs checked. It is handed images only, never their labels."""

    _bench: "Bench"
    model: Any
    train: Samples
    validation: Samples | None
    n_classes: int
    tested: list[tuple[Samples, Array]] = attrs.field(factory=list, init=False)
    """Each set that was scored, with its predictions or features."""
    _probe: Callable[[Array], Array] | None = attrs.field(default=None, init=False)

    def predict(self, samples: Samples) -> Array:
        return self._test(samples, self._labels)

    def features(self, samples: Samples) -> Array:
        return self._test(samples, self._features)

    def score(self, test: Samples) -> dict[str, float]:
        """Accuracy; balanced accuracy if the classes are unequal; validation accuracy if there is a set."""
        predictions = self.predict(test)
        metrics = {"accuracy": float(np.mean(predictions == test.labels))}
        if np.ptp(np.unique(test.labels, return_counts=True)[1]):
            metrics["balanced_accuracy"] = balanced_accuracy(test.labels, predictions)
        if self.validation:
            hits = self._labels(self.validation.images) == self.validation.labels
            metrics["validation_accuracy"] = float(np.mean(hits))
        return metrics

    def _test(self, samples: Samples, method: Callable[[Array], Array]) -> Array:
        self._bench.note_test(samples)
        output = method(samples.images)
        if self._bench.keep:
            self.tested.append((samples, output))
        return output

    def _labels(self, images: Array) -> Array:
        if not hasattr(self.model, "predict"):
            if self._probe is None:
                self._probe = self._bench.timed(
                    fit_probe, self._features(self.train.images), self.train.labels
                )
            return self._probe(self._features(images))
        labels = self._call("predict", images, 1, "one label per image, shape (N,)")
        if np.any(labels != labels.round()) or labels.min() < 0 or labels.max() >= self.n_classes:
            raise ContractError(
                f"predict() returned values from {labels.min()} to {labels.max()}. "
                f"Return whole class numbers from 0 to {self.n_classes - 1}."
            )
        return labels.astype(np.int64)

    def _features(self, images: Array) -> Array:
        if not hasattr(self.model, "features"):
            raise ContractError("This protocol matches features, and the model has no features(images).")
        return self._call("features", images, 2, "one vector per image, shape (N, D)")

    def _call(self, method: str, images: Array, ndim: int, wanted: str) -> Array:
        step = max(1, _VALUES_PER_CALL // math.prod(images.shape[1:]))
        outputs = []
        for start in range(0, len(images), step):
            batch = to_unit_floats(images[start : start + step])
            output = np.asarray(self._bench.timed(getattr(self.model, method), batch))
            if output.ndim != ndim or len(output) != len(batch) or not output.size:
                raise ContractError(
                    f"{method}() returned shape {output.shape} for {len(batch)} images. Return {wanted}."
                )
            if output.dtype.kind not in "biuf":
                raise ContractError(f"{method}() returned values of type {output.dtype}. Return numbers.")
            if not np.isfinite(output).all():
                raise ContractError(f"{method}() returned NaN or infinity. Look for a division by zero.")
            outputs.append(output.astype(np.int64) if output.dtype == bool else output)
        return np.concatenate(outputs)
