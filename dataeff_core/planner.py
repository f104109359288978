"""Crosses entries into trials, and leaves out what cannot work or is already done."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from dataeff_core.catalog import Catalog
from dataeff_core.dataset import Data, DataInfo
from dataeff_core.digests import canonical, hash_json
from dataeff_core.entries import Choice, declared_layers
from dataeff_core.errors import ContractError, InputError, notices
from dataeff_core.limits import MAX_TRIALS
from dataeff_core.params import plain
from dataeff_core.protocol import Point, list_points
from dataeff_core.records import KINDS, Record
from dataeff_core.suite import Block, Suite
from dataeff_core.trial import Combination, Trial


@attrs.frozen
class Plan:
    """`pending` are those of `trials` that a run would train. `skipped` says what was left out, and why."""

    trials: list[Trial]
    pending: list[Trial]
    skipped: list[str]


def make_plan(
    catalog: Catalog, suite: Suite, stored: Mapping[str, Record], *, force: bool = False, fetch: bool = True
) -> Plan:
    """With `fetch` off nothing is downloaded, and data of unknown fingerprint counts as not yet run."""
    blocks = [(block, _choose(catalog, block)) for block in suite.blocks]
    _require_within_limit(blocks)
    infos: dict[str, DataInfo] = {}
    trials: dict[str, Trial] = {}
    skipped: dict[str, None] = {}
    for block, choices in blocks:
        for dataset, learner, regularizer, protocol in itertools.product(*choices):
            if (key := repr(dataset.instance) + dataset.entry.name) not in infos:
                infos[key] = describe(dataset, fetch=fetch)
            combination = Combination(dataset, learner, regularizer, protocol, infos[key].fingerprint)
            if reason := obstacle(combination, infos[key]):
                skipped[f"{combination}: {reason}"] = None
            else:
                trials |= {trial.id: trial for trial in _trials(combination, infos[key], block)}
    if not trials:
        raise InputError("\n  ".join(["Nothing can run; every combination is skipped:", *skipped]))
    # Whole repeats finish first, so an interrupted run has comparable rows.
    ordered = sorted(trials.values(), key=lambda trial: trial.repeat)
    return Plan(ordered, ordered if force else _not_done(ordered, stored), list(skipped))


def _choose(catalog: Catalog, block: Block) -> list[list[Choice]]:
    chosen = [
        [c for text in getattr(block, f"{kind}s") for c in catalog.choose(kind, text)] for kind in KINDS
    ]
    for kind, choices in zip(KINDS, chosen, strict=True):
        if not choices:
            names = ", ".join(sorted(catalog.entries[kind]))
            raise InputError(f"No {kind} is given. Name a suite, or add -{kind[0]} with one of: {names}.")
    return chosen


def _require_within_limit(blocks: list[tuple[Block, list[list[Choice]]]]) -> None:
    total = 0
    for block, (datasets, learners, regularizers, protocols) in blocks:
        for protocol in protocols:
            total += (
                len(datasets) * len(learners) * len(regularizers) * len(_points(protocol)) * block.repeats
            )
            if total > MAX_TRIALS:
                raise InputError(f"The plan has at least {total:,} trials; the limit is {MAX_TRIALS:,}.")


def _ask(choice: Choice, method: str, *arguments: Any) -> Any:
    """Call an optional method. A plugin's own bug is reported under its name."""
    try:
        return getattr(choice.instance, method)(*arguments) if hasattr(choice.instance, method) else None
    except InputError:
        raise
    except Exception as error:
        cause = error if isinstance(error, ContractError) else f"{type(error).__name__}: {error}"
        raise InputError(f"The {choice.entry.kind} {choice} failed in {method}(): {cause}") from error


def _points(protocol: Choice) -> list[Point]:
    try:
        return [plain(point) for point in list_points(protocol.instance)]
    except (TypeError, ValueError) as error:
        raise InputError(f"The protocol {protocol} cannot list its points: {error}") from error


def load(dataset: Choice) -> Data:
    data = _ask(dataset, "load")
    if not isinstance(data, Data):
        raise InputError(f"The dataset {dataset} must return dataeff_core.Data, not {type(data).__name__}.")
    return data


def describe(dataset: Choice, *, fetch: bool = True) -> DataInfo:
    """What the dataset declares, or else what its data shows."""
    info: DataInfo | None = _ask(dataset, "describe")
    return load(dataset).info() if info is None or (fetch and info.fingerprint is None) else info


def obstacle(combination: Combination, info: DataInfo) -> str | None:
    """Why these entries cannot work together, if they cannot."""
    learner, regularizer, protocol = combination.learner, combination.regularizer, combination.protocol
    layers = declared_layers(learner.instance)
    if regularizer.entry.name != "none":
        if not layers:
            return f"{learner.entry.name} has no layers for a regularizer to act on"
        if missing := [name for name in declared_layers(regularizer.instance) if name not in layers]:
            return f"{learner.entry.name} has no layer {missing[0]!r}, only {', '.join(layers)}"
    needs = getattr(protocol.instance, "needs", None)
    if needs == "layers" and not layers:
        return f"the protocol traces a network's layers, and {learner.entry.name} has none"
    if needs == "features" and not getattr(learner.instance, "gives_features", True):
        return f"the protocol matches features, and {learner.entry.name} gives none"
    reasons = (_ask(choice, "cannot_take", info) for choice in (protocol, learner, regularizer))
    return next(filter(None, reasons), None)


def _trials(combination: Combination, info: DataInfo, block: Block) -> Iterable[Trial]:
    identity = combination.identity()
    for point in _points(combination.protocol):
        if problem := _ask(combination.protocol, "cannot_draw", info, point):
            raise InputError(f"{combination.protocol} on {combination.dataset}: {problem}.")
        for repeat in range(block.repeats):
            trial_id = hash_json(identity | {"point": point, "seed": block.seed, "repeat": repeat})
            yield Trial(trial_id, combination, point, block.seed, repeat)


def _not_done(trials: list[Trial], stored: Mapping[str, Record]) -> list[Trial]:
    """Failed trials are retried, and so are those whose plugin file or script has changed."""
    pending = []
    sources: dict[Combination, dict[str, str]] = {}
    changed_packages = set()
    for trial in trials:
        record = stored.get(trial.id)
        if record is None or record["status"] != "ok":
            pending.append(trial)
            continue
        if trial.combination not in sources:
            sources[trial.combination] = trial.combination.sources()
        now, then = sources[trial.combination], record["provenance"].get("sources", {})
        if now != then:
            choices = trial.combination.choices
            changed = [choices[kind].entry.origin for kind in now if now[kind] != then.get(kind)]
            if all(origin.installed for origin in changed):
                changed_packages |= {origin.package for origin in changed}
            else:
                pending.append(trial)
    if changed_packages:
        notices.warning(
            "The source of %s has changed since some of these trials ran. Their results are kept; "
            "--force runs them again.",
            ", ".join(sorted(changed_packages)),
        )
    return pending


def datasets_of(trials: Iterable[Trial]) -> list[Combination]:
    """One combination for each distinct dataset."""
    combinations = {trial.combination: None for trial in trials}
    return list({canonical([c.dataset.identity, c.fingerprint]): c for c in combinations}.values())
