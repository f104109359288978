"""The object through which a protocol fits and scores: it seeds, times, probes and checks in one place."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import ContractError
from dataeff_core.base.seeding import seed_globals, stream
from dataeff_core.contract.samples import Observer, Samples, Task
from dataeff_core.execution.fitted import Fitted

MAX_TRACE_LENGTH = 200


@attrs.define(eq=False)
class Bench:
    learner: Any
    regularizer: Any = None
    seed: int = 0
    repeat: int = 0
    device: str = "cpu"
    keep: bool = False
    """Whether `fits` holds on to the models, for a replay or a check."""
    fits: list[Fitted] = attrs.field(factory=list, init=False)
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
    ) -> Fitted:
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
