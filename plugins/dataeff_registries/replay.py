"""Turns a record back into its trial, and replays it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import attrs

from dataeff_core import Array, Fitted, InputError, Record, Samples
from dataeff_core.base import Spec, notices, parse
from dataeff_core.catalog import Catalog, Given, register
from dataeff_core.execution import available_devices, bench_for, data_for, measure
from dataeff_core.planning import Combination, Trial, describe
from dataeff_core.store import (
    ALL_KINDS,
    DEFAULT_REGISTRY,
    Registry,
    editable,
    kinds_in,
    reference_registry,
    spec_of,
)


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
    found = info.fingerprint if info else None
    if not info or found != record["identity"]["fingerprint"]:
        raise InputError(f"The data of {dataset} here is not the record's: its fingerprint is {found}.")
    combination = Combination(
        dataset, learner.with_weights(fetch=True), regularizer, protocol, found, *selector, target=info.target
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
    from dataeff_core.execution import one_thread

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


def replay(
    record: Record | str,
    *,
    registry: str | Path = DEFAULT_REGISTRY,
    plugins: Iterable[str | Path] = (),
    device: str = "cpu",
    dataset: Given = (),
    learner: Given = (),
    regularizer: Given = (),
    protocol: Given = (),
    selector: Given = (),
    head: Given = (),
) -> Replay:
    """Run a recorded trial again in this process, and return its model, samples and predictions.

    `record` may be an id or its beginning. Entries from a script, and data whose path the record does not
    hold, are given again as for `run`.
    """
    if isinstance(record, str):
        known = (reference_registry().snapshot(), Registry(registry).snapshot())
        found = list({key: each[key] for each in known for key in each if key.startswith(record)}.values())
        if len(found) != 1:
            raise InputError(
                f"{len(found)} records of {registry} and the reference have an id like {record!r}."
            )
        record = editable(found[0])
    catalog = Catalog(plugins)
    register(catalog, "learner", head)
    entries = zip(ALL_KINDS, (dataset, learner, regularizer, protocol, selector), strict=True)
    given: dict[str, str] = {kind: text for kind, entry in entries for text in register(catalog, kind, entry)}
    return replay_trial(trial_of(catalog, record, given), record, available_devices(device)[0])
