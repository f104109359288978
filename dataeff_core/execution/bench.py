"""The object through which a protocol fits and scores: it seeds, times, probes and checks in one place."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.clock import ledger
from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import ContractError
from dataeff_core.base.seeding import stream
from dataeff_core.contract.query import RandomSelector
from dataeff_core.contract.samples import Array, Observer, Samples
from dataeff_core.execution.answers import Answers
from dataeff_core.execution.fitted import Fitted
from dataeff_core.execution.lesson import Lesson
from dataeff_core.execution.selecting import Asker
from dataeff_core.execution.tuning import Candidate, tune

MAX_TRACE_LENGTH = 200


@attrs.define(eq=False)
class Bench:
    """What a protocol draws, fits and scores through. It seeds, times, tunes and checks."""

    learner: Any
    regularizer: Any = None
    seed: int = 0
    repeat: int = 0
    device: str = "cpu"
    keep: bool = False
    """Whether `fits` holds on to the models, for a replay or a check."""
    candidates: Sequence[Candidate] = ()
    """The settings among which each fit chooses, where some are tuned."""
    selector: Any = attrs.Factory(RandomSelector)
    shared_seconds: float = attrs.field(default=0.0, init=False)
    """The part of `seconds` for work that other trials use too."""
    tuned: list[Mapping[str, Any]] = attrs.field(factory=list, init=False)
    answers: list[Answers] = attrs.field(factory=list, init=False)
    fits: list[Fitted] = attrs.field(factory=list, init=False)
    traces: dict[str, list[float]] = attrs.field(factory=dict, init=False)
    seconds: float = attrs.field(default=0.0, init=False)
    n_test: int = attrs.field(default=0, init=False)
    _sizes: list[tuple[int, int, int]] = attrs.field(factory=list, init=False)
    _drawn: list[str] = attrs.field(factory=list, init=False)

    def random(self, *key: int | str) -> np.random.RandomState:
        """A stream fixed by the seed, the repeat and the key: the same for every learner and point."""
        return stream(self.seed, self.repeat, *key)

    def fixed_random(self, *key: int | str) -> np.random.RandomState:
        """A stream that is the same in every repeat, too."""
        return stream(self.seed, "fixed", *key)

    def choose(self, pool: Samples, count: int, *, n_classes: int, rounds: int = 1) -> Samples:
        """What the trial's selector wants labelled. It sees `pool` in this order, so shuffle it first."""
        asker, rows = Asker(self, pool.images, n_classes), np.empty(0, np.int64)
        for share in np.array_split(range(count), min(rounds, count)):
            rows = np.r_[rows, asker.ask(rows, pool.select(rows), len(share))]
        return pool.select(rows)

    def fit(
        self,
        train: Samples,
        validation: Samples | None = None,
        *,
        n_classes: int | None = None,
        observer: Observer | None = None,
        unlabelled: Array | None = None,
        renumber: bool = False,
    ) -> Fitted:
        """With `renumber`, the learner is told only of the classes that `train` has."""
        validation = validation or None
        seed = int(self.random("learner", len(self._sizes)).randint(2**31 - 1))
        self._sizes.append((len(train), len(validation or ()), 0 if unlabelled is None else len(unlabelled)))
        self._note("train", train)
        if validation:
            self._note("validation", validation)
        n_classes = n_classes or int(train.labels.max()) + 1
        lesson = Lesson(train, validation, n_classes, seed, observer, unlabelled, renumber)
        if self.candidates:
            fitted, settings = tune(self, lesson, self.random("tuning", len(self._sizes)))
            self.tuned.append(settings)
        else:
            fitted = lesson.teach(self, self.learner, self.regularizer)
        if self.keep:
            self.fits.append(fitted)
        return fitted

    def note_answers(self, samples: Samples, predictions: Array) -> None:
        """For labels that the protocol derived itself, as from features, so that verdicts can use them."""
        self.answers.append(Answers.of(samples, predictions))

    def trace(self, name: str, series: Iterable[float]) -> None:
        """Keep a series in the record. A long one is thinned to the means of equal stretches."""
        values = np.fromiter(series, float)
        if not np.isfinite(values).all():
            raise ContractError(f"The trace {name!r} holds NaN or infinity.")
        stretches = np.array_split(values, min(len(values), MAX_TRACE_LENGTH)) if len(values) else []
        self.traces[name] = [float(f"{stretch.mean():.5g}") for stretch in stretches]

    def timed(self, call: Callable[..., Any], *arguments: Any) -> Any:
        started, spent, worth = time.perf_counter(), ledger.spent, ledger.worth
        try:
            return call(*arguments)
        finally:
            self.shared_seconds += ledger.worth - worth
            self.seconds += (
                max(0, time.perf_counter() - started - (ledger.spent - spent)) + ledger.worth - worth
            )

    def note_test(self, samples: Samples) -> None:
        self.n_test += len(samples)
        self._note("test", samples)

    def _note(self, role: str, samples: Samples) -> None:
        self._drawn.append(fingerprint(role, samples.rows.astype(np.int64), samples.labels))

    def tally(self) -> dict[str, Any]:
        """The digest and the counts of what was drawn. With several fits, counts are per fit."""
        means = np.mean(self._sizes or [(0, 0, 0)], axis=0).round().astype(int).tolist()
        counts = dict(zip(("n_train", "n_validation", "n_unlabelled"), means, strict=True))
        return {"draw": fingerprint(*self._drawn), **counts, "n_test": self.n_test}
