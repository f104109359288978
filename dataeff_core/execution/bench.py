"""What a protocol draws, fits and scores through. It notes what was drawn, the answers and the time."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from filelock import FileLock

from dataeff_core.base.clock import Time, ledger, run_folder, shared_work
from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import ContractError
from dataeff_core.base.files import replace_file
from dataeff_core.base.seeding import stream
from dataeff_core.contract.query import RandomSelector
from dataeff_core.contract.samples import Array, Observer, Samples
from dataeff_core.contract.targets import Predicted
from dataeff_core.execution.answers import Answers
from dataeff_core.fitting.fitter import Candidate, FitRequest, Fitter
from dataeff_core.fitting.model import TrainedModel
from dataeff_core.fitting.prior import Prior
from dataeff_core.fitting.selecting import SelectorRunner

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
    classes: Sequence[str] = ()
    """The names of the dataset's classes."""
    inputs: str | None = None
    """The kind of its items."""
    curve: str = ""
    """Names the trials of a run that differ only in their point. They share the selector's rounds."""
    drawn_from: int = attrs.field(default=0, init=False)
    """A protocol that draws from only a part of the training set gives its size here, for verdicts."""
    prior: Prior = attrs.field(default=Prior(), init=False)
    """The dataset's descriptions, columns and guesses."""
    time: Time = attrs.field(default=Time(), init=False)
    """The time of all fits and predictions."""
    _counted_by_rounds: Time = attrs.field(default=Time(), init=False)
    tuned: list[Mapping[str, Any]] = attrs.field(factory=list, init=False)
    answers: list[Answers] = attrs.field(factory=list, init=False)
    fits: "list[Fitted]" = attrs.field(factory=list, init=False)
    traces: dict[str, list[float]] = attrs.field(factory=dict, init=False)
    n_test: int = attrs.field(default=0, init=False)
    _sizes: list[tuple[int, int, int]] = attrs.field(factory=list, init=False)
    _drawn: list[str] = attrs.field(factory=list, init=False)

    @property
    def seconds(self) -> float:
        """The time of all fits and predictions, with cached work at its recorded cost."""
        return self.time.own + self.time.shared

    def random(self, *key: int | str) -> np.random.RandomState:
        """A stream fixed by the seed, the repeat and the key: the same for every learner and point."""
        return stream(self.seed, self.repeat, *key)

    def fixed_random(self, *key: int | str) -> np.random.RandomState:
        """A stream that is the same in every repeat, too."""
        return stream(self.seed, "fixed", *key)

    def choose(
        self, pool: Samples, count: int, *, n_classes: int, rounds: int | Sequence[int] = 1
    ) -> Samples:
        """What the trial's selector wants labelled. It sees `pool` in this order, so shuffle it first.

        `rounds` is their number; or the totals after each round before the last, which makes them part of one
        trajectory that all points of the curve share.
        """
        seed = int(self.random("selector").randint(2**31 - 1))
        runner = SelectorRunner(
            self.selector, self._fitter(), pool.items, self._names(n_classes), seed, self.prior
        )
        rows = np.empty(0, np.int64)
        if not count:
            return pool.select(rows)

        def grow(total: int) -> Array:
            return np.asarray(np.r_[rows, runner.choose(rows, pool.select(rows), total - len(rows))])

        if isinstance(rounds, Sequence):
            for total in [*rounds, count]:
                rows = self.timed(self._once, fingerprint(pool.rows, rows, str(total)), grow, total)
        else:
            for share in np.array_split(range(count), min(rounds, count)):
                rows = self.timed(grow, len(rows) + len(share))
        return pool.select(rows)

    def _once(self, key: str, grow: Callable[[int], Array], total: int) -> Array:
        """Run one round of a trajectory, unless another trial of the run has."""
        if not (self.curve and (folder := run_folder())):
            return grow(total)
        file = folder / fingerprint(self.curve, key)
        with shared_work() as charge, FileLock(f"{file}.lock"):
            if not file.exists():
                started = ledger.now()
                rows = grow(total).tolist()
                replace_file(file, json.dumps([rows, attrs.astuple(ledger.now() - started)]).encode())
            rows, seconds = json.loads(file.read_bytes())
            taken, counted = Time(*seconds), self._counted_by_rounds
            # Rounds that different trials ran have each counted the pool's encoding.
            self._counted_by_rounds = Time(
                shared=max(taken.shared, counted.shared), encoding=max(taken.encoding, counted.encoding)
            )
            charge(Time(shared=taken.own_cpu) + self._counted_by_rounds - counted)
        return np.array(rows, np.int64)

    def fit(
        self,
        train: Samples,
        validation: Samples | None = None,
        *,
        n_classes: int | None = None,
        observer: Observer | None = None,
        unlabelled: Array | None = None,
        renumber: bool = False,
        classes: Sequence[str] | None = None,
    ) -> "Fitted":
        """Fit the learner. With `renumber`, it is told only of the classes that `train` has.

        `classes` are their names, where the protocol has numbered them anew.
        """
        validation = validation or None
        seed = int(self.random("learner", len(self._sizes)).randint(2**31 - 1))
        self._sizes.append((len(train), len(validation or ()), 0 if unlabelled is None else len(unlabelled)))
        self._note("train", train)
        if validation:
            self._note("validation", validation)
        classes = classes or self._names(n_classes or len(train.target.counts(train.labels, 0)))
        request = FitRequest(
            train, classes, seed, validation, unlabelled, observer, renumber, prior=self.prior
        )
        trained = self.timed(self._fitter().fit, request, self.random("tuning", len(self._sizes)))
        fitted = Fitted(
            bench=self,
            model=trained.model,
            train=train,
            validation=validation,
            n_classes=len(classes),
            known_classes=trained.known_classes,
            trained=trained,
            number=len(self._sizes),
        )
        if self.candidates:
            self.tuned.append(trained.settings)
        if self.keep:
            self.fits.append(fitted)
        return fitted

    def _fitter(self) -> Fitter:
        return Fitter(
            self.candidates or [Candidate(self.learner, self.regularizer)], self.device, self.inputs
        )

    def _names(self, n_classes: int) -> Sequence[str]:
        return (
            self.classes if len(self.classes) == n_classes else [str(number) for number in range(n_classes)]
        )

    def note_answers(self, samples: Samples, predictions: Array) -> None:
        """Note labels that the protocol derived itself, as from features, so that verdicts can use them."""
        self.answers.append(Answers.of(samples, predictions, fit=len(self._sizes)))

    def trace(self, name: str, series: Iterable[float]) -> None:
        """Keep a series in the record. A long one is thinned to the means of equal stretches."""
        values = np.fromiter(series, float)
        if not np.isfinite(values).all():
            raise ContractError(f"The trace {name!r} holds NaN or infinity.")
        stretches = np.array_split(values, min(len(values), MAX_TRACE_LENGTH)) if len(values) else []
        self.traces[name] = [float(f"{stretch.mean():.5g}") for stretch in stretches]

    def timed(self, call: Callable[..., Any], *arguments: Any) -> Any:
        """Make a call, and count its time as the method's."""
        started = ledger.now()
        try:
            return call(*arguments)
        finally:
            self.time += ledger.now() - started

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


@attrs.define(eq=False)
class Fitted:
    """A model as a protocol gets it. The model is handed items only, and the bench notes its answers."""

    _bench: Bench
    model: Any
    train: Samples
    validation: Samples | None
    n_classes: int
    known_classes: Array | None = None
    """The class that each of the model's numbers stands for, where it was shown only some."""
    _trained: TrainedModel = attrs.field()
    _number: int = 0  # which fit of the trial this is
    tested: list[tuple[Samples, Array]] = attrs.field(factory=list, init=False)
    """Each set that was scored, with its predictions or features."""

    @_trained.default
    def _checked_model(self) -> TrainedModel:
        known = np.arange(self.n_classes) if self.known_classes is None else self.known_classes
        return TrainedModel(self.model, self.train, self.n_classes, known)

    def predict(self, samples: Samples) -> Array:
        predictions, uncertainty = self.classify(samples.items)
        self._bench.answers.append(Answers.of(samples, predictions, uncertainty, fit=self._number))
        return self._noted(samples, predictions)

    def features(self, samples: Samples) -> Array:
        return self._noted(samples, self.encode(samples.items))

    def score(self, test: Samples) -> dict[str, float]:
        """Return the accuracy, R² or micro F1, and each further standard metric that applies."""
        target, predictions = test.target, self.predict(test)
        metrics = {target.headline: target.score(test.labels, predictions)}
        if np.ptp(np.unique(test.strata, return_counts=True)[1]):
            metrics.update([target.balanced_score(test.labels, predictions)])
        if self.validation:
            on_validation, _ = self.classify(self.validation.items)
            metrics[f"validation_{target.headline}"] = target.score(self.validation.labels, on_validation)
        return self._bench.answers[-1].metrics({}, metrics)

    def classify(self, images: Array) -> Predicted:
        """Return predictions, and any probabilities or intervals. It does not count as a test."""
        found: Predicted = self._bench.timed(self._trained.classify, images)
        return found

    def intervals(self, items: Array, level: float) -> Array | None:
        """Return a model of numbers' intervals, (N, 2), if it has any. It does not count as a test."""
        found: Array | None = self._bench.timed(self._trained.intervals, items, level)
        return found

    def encode(self, images: Array) -> Array:
        """Features. It does not count as a test."""
        return np.asarray(self._bench.timed(self._trained.encode, images))

    def _noted(self, samples: Samples, output: Array) -> Array:
        self._bench.note_test(samples)
        if self._bench.keep:
            self.tested.append((samples, output))
        return output
