"""The object through which a protocol fits and scores: it seeds, times, probes and checks in one place."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

from dataeff_core.digests import fingerprint
from dataeff_core.errors import ContractError
from dataeff_core.probe import fit_probe
from dataeff_core.samples import Array, Observer, Samples, Task, to_unit_floats
from dataeff_core.seeding import seed_globals, stream

MAX_TRACE_LENGTH = 200
_VALUES_PER_CALL = 64_000_000


def balanced_accuracy(labels: Array, predictions: Array) -> float:
    counts = np.bincount(labels)
    hits = np.bincount(labels, weights=predictions == labels)
    return float(np.mean(hits[counts > 0] / counts[counts > 0]))


@attrs.define(eq=False)
class Bench:
    learner: Any
    regularizer: Any = None
    seed: int = 0
    repeat: int = 0
    device: str = "cpu"
    keep: bool = False
    """Whether `fits` holds on to the models, for a replay or a check."""
    fits: list["Fitted"] = attrs.field(factory=list, init=False)
    traces: dict[str, list[float]] = attrs.field(factory=dict, init=False)
    seconds: float = attrs.field(default=0.0, init=False)
    n_test: int = attrs.field(default=0, init=False)
    _sizes: list[tuple[int, int]] = attrs.field(factory=list, init=False)
    _drawn: list[str] = attrs.field(factory=list, init=False)

    def random(self, *key: int | str) -> np.random.RandomState:
        """A stream fixed by the seed, the repeat and the key: the same for every learner and point."""
        return stream(self.seed, self.repeat, *key)

    def fit(
        self,
        train: Samples,
        validation: Samples | None = None,
        *,
        n_classes: int | None = None,
        observer: Observer | None = None,
    ) -> "Fitted":
        validation = validation or None
        seed = int(self.random("learner", len(self._sizes)).randint(2**31 - 1))
        self._sizes.append((len(train), len(validation or ())))
        self._note("train", train)
        if validation:
            self._note("validation", validation)
        n_classes = n_classes or int(train.labels.max()) + 1
        held_out = validation.for_learner() if validation else None
        task = Task(train.for_learner(), held_out, n_classes, seed, self.device, self.regularizer, observer)
        seed_globals(seed)
        model = self.timed(self.learner.fit, task)
        if not (hasattr(model, "predict") or hasattr(model, "features")):
            raise ContractError(
                f"fit() returned {type(model).__name__}. Return a model with predict(images), "
                "features(images) or both."
            )
        fitted = Fitted(self, model, train, validation, n_classes)
        if self.keep:
            self.fits.append(fitted)
        return fitted

    def trace(self, name: str, series: Iterable[float]) -> None:
        """Keep a series in the record. A long one is thinned to the means of equal stretches."""
        values = np.fromiter(series, float)
        if not np.isfinite(values).all():
            raise ContractError(f"The trace {name!r} holds NaN or infinity.")
        stretches = np.array_split(values, min(len(values), MAX_TRACE_LENGTH)) if len(values) else []
        self.traces[name] = [float(f"{stretch.mean():.5g}") for stretch in stretches]

    def timed(self, call: Callable[..., Any], *arguments: Any) -> Any:
        started = time.perf_counter()
        try:
            return call(*arguments)
        finally:
            self.seconds += time.perf_counter() - started

    def note_test(self, samples: Samples) -> None:
        self.n_test += len(samples)
        self._note("test", samples)

    def _note(self, role: str, samples: Samples) -> None:
        self._drawn.append(fingerprint(role, samples.rows.astype(np.int64), samples.labels))

    def tally(self) -> dict[str, Any]:
        """The digest and the counts of what was drawn. With several fits, counts are per fit."""
        n_train, n_validation = np.mean(self._sizes or [(0, 0)], axis=0).round().astype(int).tolist()
        draw = fingerprint(*self._drawn)
        return {"draw": draw, "n_train": n_train, "n_validation": n_validation, "n_test": self.n_test}


@attrs.define(eq=False)
class Fitted:
    """A model with its outputs checked. It is handed images only, never their labels."""

    _bench: Bench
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
