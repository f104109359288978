"""Crosses entries into trials, and leaves out what cannot work or is already done."""

import functools
import itertools
import math
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from dataeff_core.base.digests import canonical, hash_json
from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.limits import MAX_TRIALS
from dataeff_core.base.spec import Spec, parse
from dataeff_core.base.values import plain
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.dev import dev_info, on_dev
from dataeff_core.catalog.entries import Choice
from dataeff_core.catalog.heads import takes_head
from dataeff_core.contract.dataset import DataInfo
from dataeff_core.contract.query import RandomSelector
from dataeff_core.contract.suite import Block, Suite
from dataeff_core.contract.targets import CLASS, Target
from dataeff_core.planning.calls import Descriptions, ask, obstacle, points_of
from dataeff_core.planning.points import with_all_counted
from dataeff_core.planning.trial import Combination, Trial
from dataeff_core.store.record import ALL_KINDS, Kind, Record, identity_in
from dataeff_core.store.snapshot import samples_of


@attrs.frozen
class Plan:
    """The trials of a run, of which it would train those `pending`. `skipped` says what was left out."""

    trials: list[Trial]
    pending: list[Trial]
    skipped: list[str]


def make_plan(
    catalog: Catalog,
    suite: Suite,
    stored: Mapping[str, Record],
    *,
    force: bool = False,
    fetch: bool = True,
    heads: Sequence[str] = (),
    dev: bool = False,
) -> Plan:
    """Plan a suite. With `fetch` off nothing is downloaded, so some data may stay unidentified."""
    described = Descriptions(fetch)
    suite = tailored(catalog, suite, described)
    suite = _with_heads(catalog, suite, heads) if heads else suite
    suite = on_dev(suite) if dev else suite
    _require_within_limit(catalog, suite)
    suite = _at_hand(catalog, suite) if suite.benchmark and fetch else suite
    last_fingerprints: dict[str, str | None] = {}
    trials: dict[str, Trial] = {}
    skipped: dict[str, None] = {}
    with_weights = functools.cache(lambda learner: ask(learner, lambda: learner.with_weights(fetch=fetch)))
    # Every entry is checked before any data is loaded.
    for block, crossed in [(block, _crossed(catalog, block, stored, described)) for block in suite.blocks]:
        for dataset, learner, regularizer, protocol, selector in crossed:
            info = described.of(dataset)
            if not info and str(dataset) not in last_fingerprints:
                last_fingerprints[str(dataset)] = _last_fingerprint(dataset, stored)
            fingerprint = info.fingerprint if info else last_fingerprints[str(dataset)]
            chooser = None if selector.entry.cls is RandomSelector else selector
            target = info.target if info else CLASS
            combination = Combination(
                dataset, learner, regularizer, protocol, fingerprint, chooser, target=target
            )
            if info and protocol.is_dev:
                info = dev_info(info)
            if reason := obstacle(combination, info):
                skipped[f"{combination}: {reason}"] = None
                continue
            combination = attrs.evolve(combination, learner=with_weights(learner))
            for trial in _trials(combination, info, block):
                if not _lacks_labels(trial):
                    trials[trial.id] = trial
                elif not suite.benchmark:  # there, the size 0 is an extra for those that can do it
                    skipped[f"{learner} at size 0: it needs labels"] = None
    if not trials:
        raise InputError("\n  ".join(["Nothing can run; every combination is skipped:", *skipped]))
    if suite.benchmark:
        _require_one_target(trials.values(), described)
    # Whole repeats finish first, so an interrupted run has comparable rows.
    ordered = sorted(trials.values(), key=lambda trial: trial.repeat)
    if force:
        run = uuid.uuid4().hex
        ordered = [attrs.evolve(trial, forced_by=run) for trial in ordered]
    return Plan(ordered, ordered if force else not_done(ordered, stored), list(skipped))


def _with_heads(catalog: Catalog, suite: Suite, texts: Sequence[str]) -> Suite:
    """Give each frozen learner each of the heads. The other learners stay as they are."""
    learners = catalog.entries["learner"]
    heads = [head for text in texts for head in _head_parameters(catalog, text)]
    blocks, is_used = [], False
    for block in suite.blocks:
        named = []
        for spec in (spec for text in block.learners for spec in parse(text, learners)):
            is_frozen = takes_head(catalog.entry("learner", spec.name).cls)
            without_head = spec.holding("head", Spec("")).params
            named += [Spec(spec.name, {**without_head, **head}) for head in heads] if is_frozen else [spec]
            is_used |= is_frozen
        blocks.append(attrs.evolve(block, learners=tuple(dict.fromkeys(map(str, named)))))
    if not is_used:
        frozen = ", ".join(sorted(name for name, entry in learners.items() if takes_head(entry.cls)))
        raise InputError(f"--head needs a frozen learner in the run. Add -l with one of: {frozen}.")
    return attrs.evolve(suite, blocks=tuple(blocks))


def _head_parameters(catalog: Catalog, text: str) -> list[Mapping[str, Any]]:
    """Return the parameters by which a frozen learner gets each head that the text names."""
    if text.strip().startswith(("tune(", "grid(")):
        return [spec.params for spec in parse(f"learner(head={text})")]
    return [Spec("").holding("head", head).params for head in parse(text, catalog.heads())]


def _at_hand(catalog: Catalog, suite: Suite) -> Suite:
    """Download what a benchmark's tasks need. Leave out those whose data or model cannot be had."""
    blocks, reasons = [], dict[str, list[str]]()
    for block in suite.blocks:
        pairs = list(
            itertools.product(
                *(
                    [c for text in block.entries(k) for c in catalog.choose(k, text)]
                    for k in ("dataset", "learner")
                )
            )
        )
        try:
            for dataset, learner in pairs:
                if (
                    not (info := ask(dataset, dataset.traits.describe))
                    or info.inputs in learner.traits.inputs
                ):
                    for source in dataset.traits.sources or ():
                        source.fetch()
                    learner.with_weights(fetch=True)
            blocks.append(block)
        except InputError as error:
            reasons.setdefault(str(error), []).extend(block.datasets)
    left_out = [f"Left out {', '.join(dict.fromkeys(names))}. {reason}" for reason, names in reasons.items()]
    if not blocks:
        raise InputError("\n".join(left_out))
    for line in left_out:
        notices.warning("%s", line)
    return attrs.evolve(suite, blocks=tuple(blocks))


def _require_one_target(trials: Iterable[Trial], described: Descriptions) -> None:
    """Refuse a benchmark whose tasks have different kinds of label, as far as their data is known."""
    combinations = {trial.combination for trial in trials}
    kinds = sorted({each.target.plural for each in combinations if described.of(each.dataset)})
    if len(kinds) > 1:
        raise InputError(f"A benchmark has one metric, so its tasks cannot mix {' and '.join(kinds)}.")


def _require_within_limit(catalog: Catalog, suite: Suite) -> None:
    """Counted from the text, before the entries are built."""
    left = MAX_TRIALS
    for block in suite.blocks:
        counts = {
            k: sum(len(parse(text, catalog.entries[k])) for text in block.entries(k)) for k in ALL_KINDS
        }
        if missing := [kind for kind in ALL_KINDS if not counts[kind]]:
            kind, names = missing[0], ", ".join(sorted(catalog.entries[missing[0]]))
            raise InputError(f"No {kind} is given. Name a suite, or add -{kind[0]} with one of: {names}.")
        per_point = block.repeats * math.prod(counts.values()) // counts["protocol"]
        for protocol in (choice for text in block.protocols for choice in catalog.choose("protocol", text)):
            left -= per_point * len(points_of(protocol, left // per_point + 1))
            if left < 0:
                raise InputError(
                    f"The plan has at least {MAX_TRIALS - left:,} trials; the limit is {MAX_TRIALS:,}."
                )


def _last_fingerprint(dataset: Choice, stored: Mapping[str, Record]) -> str | None:
    notices.warning(
        "The dataset %s is not loaded, since that might download. It is taken to be unchanged.", dataset
    )
    same = (r for r in reversed(samples_of(stored)) if r["identity"]["dataset"] == dataset.identity)
    return next((record["identity"]["fingerprint"] for record in same), None)


def _crossed(
    catalog: Catalog, block: Block, stored: Mapping[str, Record], described: Descriptions
) -> Iterator[tuple[Choice, ...]]:
    """Check a block's entries at once, and return their combinations, which load the data when read."""

    @functools.cache
    def of_kind(kind: Kind, target: Target) -> list[Choice]:
        choices = [choice for text in block.entries(kind) for choice in catalog.choose(kind, text, target)]
        if all(choice.entry.origin.bundled for choice in choices):
            return choices
        identities = (identity_in(record, kind) for record in samples_of(stored))
        shared = {(identity["name"], identity["package"]) for identity in identities if "source" in identity}
        return [c.told_apart() if (c.entry.name, c.entry.origin.package) in shared else c for c in choices]

    datasets, _, *others = (of_kind(kind, CLASS) for kind in ALL_KINDS)

    def combinations() -> Iterator[tuple[Choice, ...]]:
        for dataset in datasets:
            info = described.of(dataset)
            learners = of_kind("learner", info.target if info else CLASS)
            yield from itertools.product([dataset], learners, *others)

    return combinations()


def _trials(combination: Combination, info: DataInfo | None, block: Block) -> Iterable[Trial]:
    identity, protocol = combination.identity(), combination.protocol
    for point in map(plain, points_of(protocol)):
        point = ask(protocol, with_all_counted, protocol.traits, info, point) if info else point
        if info and (problem := ask(protocol, protocol.traits.cannot_draw, info, point)):
            raise InputError(f"{protocol} on {combination.dataset}: {problem}.")
        for repeat in range(block.repeats):
            trial_id = hash_json(identity | {"point": point, "seed": block.seed, "repeat": repeat})
            yield Trial(trial_id, combination, point, block.seed, repeat)


def note_missing_pool(trials: Iterable[Trial]) -> None:
    """Say which methods could read unlabelled items, and get none in any of their trials."""
    lacking, served = {}, set()
    for entries in {trial.combination: None for trial in trials}:
        parameter = entries.protocol.traits.summary.pool
        if not parameter or entries.protocol.stored["params"].get(parameter):
            served.add(entries.method)
        elif entries.uses_unlabelled:
            lacking[entries.method] = f'{entries.protocol.entry.name}({parameter}="all")'
    for method, remedy in lacking.items():
        if method not in served:
            notices.warning(
                "%s can learn from unlabelled items, and gets none. %s gives them.", method, remedy
            )


def _lacks_labels(trial: Trial) -> bool:
    """Return whether the trial has no label, and a learner that needs some."""
    axis = trial.combination.protocol.traits.summary.axis
    if axis is None or trial.point.get(axis) != 0:
        return False
    return any(learner.traits.needs_labels for _, learner in trial.combination.learner.candidates())


def datasets_of(trials: Iterable[Trial]) -> list[Combination]:
    """One combination for each distinct dataset."""
    combinations = {trial.combination: None for trial in trials}
    return list({canonical([c.dataset.identity, c.fingerprint]): c for c in combinations}.values())


def not_done(trials: list[Trial], stored: Mapping[str, Record]) -> list[Trial]:
    """Return the trials that are new, have failed, or have an entry that was edited.

    An edit to a bundled entry does not count: tests tie its results to its `revision`.
    """
    remarks: dict[str, None] = {}

    @functools.cache
    def is_current(entries: Combination, recorded: tuple[tuple[str, str], ...]) -> bool:
        now, then = entries.sources(), dict(recorded)
        changed = {key for key in {*now, *then} if now.get(key) not in ("", then.get(key))}
        origins = {kind: choice.entry.origin for kind, choice in entries.choices.items()}
        if any(key not in origins or not origins[key].bundled for key in changed):
            return False
        for origin in origins.values():
            for doubt in origin.doubts:
                remarks[f"A change to {doubt} would go unnoticed"] = None
        return True

    pending = [
        trial
        for trial in trials
        if not (record := stored.get(trial.id))
        or record["status"] != "ok"
        or not is_current(trial.combination, tuple(record["provenance"]["sources"].items()))
    ]
    for remark in remarks:
        notices.warning("%s. The finished trials are kept; --force runs them again.", remark)
    return pending


def tailored(catalog: Catalog, suite: Suite, described: Descriptions) -> Suite:
    """The suite's own blocks give the repeats, and what the user named in place of the tailor's choice."""
    if suite.tailor is None:
        return suite
    blocks = []
    for given in suite.blocks:
        if not given.datasets:
            raise InputError("This suite is made for your data. Name it, as in -d 'folder(path=\"scans\")'.")
        parts = attrs.asdict(given, recurse=False, filter=lambda field, value: value != field.default)
        parts["repeats"] = given.repeats
        for text in given.datasets:
            if len(choices := catalog.choose("dataset", text)) > 1:
                raise InputError(
                    "This suite is made for one dataset at a time. Repeat -d in place of a grid."
                )
            if (info := described.of(choices[0])) is None:
                raise InputError(f"This suite needs the data of {text}: `dataeff data fetch` downloads it.")
            for block in suite.tailor(info):
                learners = given.learners or [
                    learner for learner in block.learners if _is_here(catalog, learner, info, described.fetch)
                ]
                if learners:
                    blocks.append(attrs.evolve(block, **parts | {"datasets": text, "learners": learners}))
    return attrs.evolve(suite, blocks=tuple(blocks))


def _is_here(catalog: Catalog, text: str, info: DataInfo, fetch: bool) -> bool:
    try:
        for learner in catalog.choose("learner", text, info.target):
            if reason := ask(learner, learner.traits.cannot_take, info.for_learner(learner.traits)):
                raise InputError(f"{reason}.")
            learner.with_weights(fetch=fetch)
    except InputError as error:
        notices.warning("Skipped %s: %s", text, error)
        return False
    return True
