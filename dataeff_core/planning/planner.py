"""Crosses entries into trials, and leaves out what cannot work or is already done."""

import itertools
from collections.abc import Iterable, Mapping

import attrs

from dataeff_core.base.digests import canonical, hash_json
from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.limits import MAX_TRIALS
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.entries import Choice
from dataeff_core.contract.dataset import DataInfo
from dataeff_core.contract.suite import Block, Suite
from dataeff_core.planning.calls import ask, describe, points_of
from dataeff_core.planning.obstacles import obstacle
from dataeff_core.planning.trial import Combination, Trial
from dataeff_core.store.record import KINDS, Record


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
                len(datasets) * len(learners) * len(regularizers) * len(points_of(protocol)) * block.repeats
            )
            if total > MAX_TRIALS:
                raise InputError(f"The plan has at least {total:,} trials; the limit is {MAX_TRIALS:,}.")


def _trials(combination: Combination, info: DataInfo, block: Block) -> Iterable[Trial]:
    identity = combination.identity()
    for point in points_of(combination.protocol):
        if problem := ask(combination.protocol, "cannot_draw", info, point):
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
