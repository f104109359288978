"""A fitted model as a protocol gets it."""

import math
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.contract.interfaces import Likeliest
from dataeff_core.contract.metrics import balanced_accuracy
from dataeff_core.contract.samples import Array, Samples, to_unit_floats
from dataeff_core.contract.traits import Traits
from dataeff_core.execution.answers import Answers
from dataeff_core.frozen.probe import Probe, fit_probe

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
    known_classes: Array | None = None
    """The class that each of the model's numbers stands for, where it was shown only some."""
    tested: list[tuple[Samples, Array]] = attrs.field(factory=list, init=False)
    """Each set that was scored, with its predictions or features."""
    _probe: Probe | None = attrs.field(default=None, init=False)

    def predict(self, samples: Samples) -> Array:
        return self._answer(samples)[0]

    def features(self, samples: Samples) -> Array:
        return self._noted(samples, self.encode(samples.images))

    def score(self, test: Samples) -> dict[str, float]:
        """Accuracy; where they apply, also balanced and validation accuracy, log loss and calibration."""
        predictions, answers = self._answer(test)
        metrics = {"accuracy": float(np.mean(predictions == test.labels))}
        if np.ptp(np.unique(test.labels, return_counts=True)[1]):
            metrics["balanced_accuracy"] = balanced_accuracy(test.labels, predictions)
        if self.validation:
            hits = self.classify(self.validation.images)[0] == self.validation.labels
            metrics["validation_accuracy"] = float(np.mean(hits))
        return metrics | answers.probability_metrics()

    def classify(self, images: Array) -> tuple[Array, Array | None]:
        """Labels, and probabilities if the model has them. It does not count as a test."""
        known = np.arange(self.n_classes) if self.known_classes is None else self.known_classes
        own_predict = getattr(type(self.model), "predict", None) is not Likeliest.predict and hasattr(
            self.model, "predict"
        )
        if callable(getattr(self.model, "probabilities", None)):
            probabilities = self._probabilities(images, len(known))
        elif own_predict:
            return known[self._labels(images, len(known))], None
        else:
            probabilities = self._probed(images, known)
        labels = self._labels(images, len(known)) if own_predict else probabilities.argmax(1)
        of_all = np.zeros((len(images), self.n_classes), probabilities.dtype)
        of_all[:, known] = probabilities
        return known[labels], of_all

    def encode(self, images: Array) -> Array:
        """Features. It does not count as a test."""
        if not hasattr(self.model, "features"):
            raise ContractError("This protocol matches features, and the model has no features(images).")
        return self._call("features", images, 2, "one vector per image, shape (N, D)")

    def _answer(self, samples: Samples) -> tuple[Array, Answers]:
        predictions, probabilities = self.classify(samples.images)
        self._bench.answers.append(answers := Answers.of(samples, predictions, probabilities))
        return self._noted(samples, predictions), answers

    def _noted(self, samples: Samples, output: Array) -> Array:
        self._bench.note_test(samples)
        if self._bench.keep:
            self.tested.append((samples, output))
        return output

    def _probed(self, images: Array, known: Array) -> Array:
        if self._probe is None:
            labels = np.searchsorted(known, self.train.labels)
            self._probe = self._bench.timed(fit_probe, self.encode(self.train.images), labels, len(known))
        return self._probe.probabilities(self.encode(images))

    def _labels(self, images: Array, n_classes: int) -> Array:
        labels = self._call("predict", images, 1, "one label per image, shape (N,)")
        if np.any(labels != labels.round()) or labels.min() < 0 or labels.max() >= n_classes:
            raise ContractError(
                f"predict() returned values from {labels.min()} to {labels.max()}. "
                f"Return whole class numbers from 0 to {n_classes - 1}."
            )
        return labels.astype(np.int64)

    def _probabilities(self, images: Array, n_classes: int) -> Array:
        wanted = f"shape (N, {n_classes}), with rows of 0 or more that sum to 1"
        values = self._call("probabilities", images, 2, wanted)
        sums = values.sum(1, dtype=float)
        if values.shape[1] != n_classes or values.min() < 0 or np.abs(sums - 1).max() > 0.01:
            raise ContractError(
                f"probabilities() returned shape {values.shape}, with rows that sum to {sums.min():.3g} to "
                f"{sums.max():.3g} and a least value of {values.min():.3g}. Return {wanted}."
            )
        return values

    def _call(self, method: str, images: Array, ndim: int, wanted: str) -> Array:
        step = max(1, _VALUES_PER_CALL // math.prod(images.shape[1:]))
        step = len(images) if Traits.of(self._bench.learner, "learner").transductive else step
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
