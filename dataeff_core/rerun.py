"""Turns a record back into its trial, to replay it or to verify its result."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing

import attrs

from dataeff_core.bench import Fitted
from dataeff_core.catalog import Catalog
from dataeff_core.errors import InputError, notices
from dataeff_core.execute import bench_for, data_for, measure
from dataeff_core.planner import describe
from dataeff_core.records import KINDS, Record, spec_of
from dataeff_core.runner import Options, start_engine
from dataeff_core.samples import Array, Samples
from dataeff_core.spec import Spec, parse
from dataeff_core.store.merge import disagreement
from dataeff_core.trial import Combination, Trial


def trial_of(catalog: Catalog, record: Record, given: Mapping[str, str]) -> Trial:
    """The parameters of `given` entries replace the record's, such as the path of data that has moved."""
    choices = []
    for kind in KINDS:
        spec = spec_of(record, kind)
        params = {**spec.params, **parse(given.get(kind, spec.name), [spec.name])[0].params}
        choice = catalog.entry(kind, spec.name).choose(Spec(spec.name, params))
        if choice.identity != record["identity"][kind]:
            raise InputError(
                f"The {kind} here is {choice.identity}; the record has {record['identity'][kind]}."
            )
        choices.append(choice)
    dataset, learner, regularizer, protocol = choices
    if (found := describe(dataset).fingerprint) != record["identity"]["fingerprint"]:
        raise InputError(f"The data of {dataset} here is not the record's: its fingerprint is {found}.")
    combination = Combination(dataset, learner, regularizer, protocol, found)
    return Trial(record["id"], combination, record["point"], record["seed"], record["repeat"])


@attrs.frozen(eq=False)
class Replay:
    """A trial, run again. The fields are of its last fit and the last set scored; `fits` has them all."""

    model: object
    train: Samples
    validation: Samples | None
    test: Samples
    predictions: Array
    """Labels; or features, where the protocol matches those."""
    metrics: dict[str, float]
    fits: list[Fitted]


def replay_trial(trial: Trial, record: Record, device: str) -> Replay:
    from dataeff_core.engines.local import one_thread

    if trial.combination.sources() != record["provenance"]["sources"]:
        notices.warning("A plugin's source has changed since this trial ran, so its result may differ.")
    bench = bench_for(trial, device, keep=True)
    with one_thread():
        metrics = measure(trial, bench, data_for(trial.combination))
    last = next(fitted for fitted in reversed(bench.fits) if fitted.tested)
    test, predictions = last.tested[-1]
    validation = last.validation.for_learner() if last.validation else None
    return Replay(
        last.model, last.train.for_learner(), validation, test.for_learner(), predictions, metrics, bench.fits
    )


@attrs.frozen
class Verdict:
    record: Record
    status: str
    """"same", "differs" or "unverified"."""
    detail: str


def rerun_sample(
    catalog: Catalog,
    records: Sequence[Record],
    count: int,
    seed: int | None,
    tolerance: float,
    options: Options,
    given: Mapping[str, str],
) -> Iterator[Verdict]:
    finished = sorted(
        (record for record in records if record["status"] == "ok"), key=lambda record: record["id"]
    )
    trials = {}
    for record in random.Random(seed).sample(finished, min(count, len(finished))):
        try:
            trials[trial_of(catalog, record, given)] = record
        except InputError as error:
            yield Verdict(record, "unverified", str(error).partition(" Choose from")[0])
    if not trials:
        return
    with closing(start_engine(list(trials), options)) as results:
        for trial, outcome in results:
            record = trials[trial]
            if outcome.error:
                yield Verdict(record, "differs", f"it now fails: {outcome.error['message']}")
            elif how := disagreement([record, trial.record(outcome)], tolerance):
                yield Verdict(record, "differs", f"{how} (recorded, rerun)")
            else:
                gap = max(
                    (
                        abs(value - record["metrics"].get(name, value))
                        for name, value in outcome.metrics.items()
                    )
                )
                yield Verdict(record, "same", f"largest difference {gap:.4f}")
