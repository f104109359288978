"""Turns a record back into its trial, and replays it."""

from collections.abc import Mapping

import attrs

from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.spec import Spec, parse
from dataeff_core.catalog import Catalog
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.execution.bench import Fitted
from dataeff_core.execution.execute import bench_for, data_for, measure
from dataeff_core.planning.calls import describe
from dataeff_core.planning.trial import Combination, Trial
from dataeff_core.store.naming import spec_of
from dataeff_core.store.record import Record, kinds_in


def trial_of(catalog: Catalog, record: Record, given: Mapping[str, str]) -> Trial:
    """The parameters of `given` entries replace the record's, such as the path of data that has moved."""
    choices = []
    for kind in kinds_in(record):
        spec = spec_of(record, kind)
        typed = parse(given.get(kind, spec.name), catalog.entries[kind])[0].params
        choice = catalog.choice(kind, Spec(spec.name, {**spec.params, **typed}))
        if "source" in record["identity"][kind]:
            choice = choice.told_apart()
        if choice.identity != record["identity"][kind]:
            raise InputError(
                f"The {kind} here is {choice.identity}; the record has {record['identity'][kind]}."
            )
        choices.append(choice)
    dataset, learner, regularizer, protocol, *selector = choices
    info = describe(dataset)
    if (found := info.fingerprint if info else None) != record["identity"]["fingerprint"]:
        raise InputError(f"The data of {dataset} here is not the record's: its fingerprint is {found}.")
    combination = Combination(
        dataset, learner.with_weights(fetch=True), regularizer, protocol, found, *selector
    )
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
    from dataeff_core.execution.engines.local import one_thread

    sources, choices = trial.combination.sources(), trial.combination.choices
    vouched = {kind for kind, choice in choices.items() if choice.entry.origin.bundled}
    if any(record["provenance"]["sources"].get(key) != sources[key] for key in sources.keys() - vouched):
        notices.warning("A plugin's source has changed since this trial ran, so its result may differ.")
    bench = bench_for(trial, device, keep=True)
    with one_thread():
        metrics = measure(trial, bench, data_for(trial.combination))
    last = next(fitted for fitted in reversed(bench.fits) if fitted.tested)
    test, predictions = last.tested[-1]
    validation = last.validation.for_learner(bench.inputs) if last.validation else None
    return Replay(
        last.model,
        last.train.for_learner(bench.inputs),
        validation,
        test.for_learner(bench.inputs),
        predictions,
        metrics,
        bench.fits,
    )
