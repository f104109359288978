"""Tests entries against the plugin contract, on tiny built-in data."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import attrs

from dataeff_authoring.checks import datasets, learners, protocols, regularizers, selectors
from dataeff_authoring.checks.findings import Check, Examples, Finding, attempt
from dataeff_core import ContractError, Data, InputError, Traits
from dataeff_core.base import Spec, parse, unknown
from dataeff_core.catalog import Catalog, Entry, Given, parameters, register, takes_head
from dataeff_core.contract import KNOWN_KINDS, REQUIRED_METHOD, target_named
from dataeff_core.frozen import FrozenLearner
from dataeff_core.planning import load

_CHECKS = {
    "dataset": datasets.CHECKS,
    "learner": learners.CHECKS,
    "regularizer": regularizers.CHECKS,
    "protocol": protocols.CHECKS,
    "selector": selectors.CHECKS,
}


def check(*entries: str | dict[str, type], plugins: Iterable[str | Path] = ()) -> list[Finding]:
    """Check entries, given by name or as `{"name": cls}`. Raises ContractError with all that broke."""
    catalog = Catalog(plugins)
    names = [text for entry in entries for text in register(catalog, _kind_of(entry), entry)]
    findings = list(run_checks(catalog, names))
    if broken := [str(finding) for finding in findings if finding.status == "failed"]:
        raise ContractError("\n".join(broken))
    return findings


def _kind_of(entry: Given) -> str:
    """Return the kind of entry that a class is, as its methods tell."""
    if isinstance(entry, dict):
        for kind, method in REQUIRED_METHOD.items():
            if any(hasattr(cls, method) for cls in entry.values()):
                return kind
    return "learner"


def run_checks(catalog: Catalog, names: Iterable[str]) -> Iterator[Finding]:
    """Check the named entries. Without names, check those of the plugin files, or else all."""
    from dataeff_core.execution import one_thread

    entries = [entry for of_kind in catalog.entries.values() for entry in of_kind.values()]
    entries = [entry for entry in entries if entry.name != "none"]
    chosen = [pair for text in names for pair in _named(catalog, entries, text)]
    has_files = any(plugin.origin.file for plugin in catalog.plugins)
    checks_all = not chosen and not has_files
    for plugin in catalog.plugins:
        if plugin.origin.file or checks_all:
            for problem in plugin.problems:
                yield Finding(f"plugin {plugin.name}", "loads", "failed", problem)
    if not chosen:
        chosen = [(entry, Spec(entry.name)) for entry in entries if entry.origin.file or checks_all]
    for entry, spec in chosen:
        with one_thread():
            findings = list(_check_entry(catalog, entry, spec))
        yield from findings


def _named(catalog: Catalog, entries: list[Entry], text: str) -> Iterator[tuple[Entry, Spec]]:
    """Yield the entries of any kind that a text names."""
    names = {entry.name for entry in entries}
    for spec in parse(text, names):
        if spec.name not in names:
            raise unknown("entry", spec.name, names)
        for entry in entries:
            if entry.name == spec.name:
                yield catalog.entry(entry.kind, entry.name), spec


def _examples(catalog: Catalog, kinds: Collection[str] = ()) -> Iterator[Data]:
    """Yield the datasets' miniatures; for `kinds` that are not built in, also the plugins' own data."""
    datasets = []
    for entry in catalog.entries["dataset"].values():
        with suppress(InputError):  # it has a required parameter
            datasets.append(entry.choose(Spec(entry.name)))
    yield from filter(None, (dataset.traits.miniature() for dataset in datasets))
    if not kinds or set(kinds) & set(KNOWN_KINDS):
        return
    for dataset in datasets:
        if not dataset.entry.origin.bundled and not any(s.missing() for s in dataset.traits.sources or ()):
            with suppress(InputError):  # its own check says so
                yield load(dataset)


def _misspelt_traits(subject: str, entry: Entry) -> Iterator[Finding]:
    traits = [
        name for name in Traits.names(entry.kind) if not hasattr(entry.cls, name) or takes_head(entry.cls)
    ]
    for name in sorted(set(dir(entry.cls)) - attrs.fields_dict(Traits).keys()):
        is_own = not name.startswith("_") and not hasattr(FrozenLearner, name)
        # A parameter or a helper may well be called `layer` or `point`.
        cutoff = 0.92 if name in parameters(entry.cls) or callable(getattr(entry.cls, name, None)) else 0.84
        if is_own and (near := difflib.get_close_matches(name, traits, 1, cutoff)):
            yield Finding(
                subject, "traits", "warning", f"{name} means nothing to dataeff. Did you mean {near[0]}?"
            )


def _check_entry(catalog: Catalog, entry: Entry, spec: Spec) -> Iterator[Finding]:
    subject, known = f"{entry.kind} {spec}", parameters(entry.cls)
    required = [name for name, parameter in known.items() if parameter.required]
    quick = getattr(entry.cls, "params_for_check", {})
    if isinstance(quick, Mapping):
        spec = Spec(spec.name, {name: quick[name] for name in required if name in quick} | dict(spec.params))
    missing = [name for name in required if name not in spec.params]
    if missing:
        advice = f"give its parameter, as in '{entry.name}({missing[0]}=...)'"
        yield Finding(subject, "all", "skipped", advice)
        return
    try:
        choice = catalog.choice(entry.kind, spec)
    except InputError as error:
        if spec.params:
            raise
        yield Finding(subject, "declarations", "failed", str(error))
        return
    with suppress(InputError):  # a subclass may have changed the parameters that these name
        choice = catalog.choice(
            entry.kind, Spec(spec.name, {**choice.traits.params_for_check, **spec.params})
        )
    yield from _misspelt_traits(subject, entry)
    datasets = []
    if entry.kind in ("protocol", "learner"):
        datasets = list(_examples(catalog, choice.traits.inputs if entry.kind == "learner" else ()))
    targets = [target_named(name) for name in choice.traits.targets]
    for target in targets:
        examples = Examples(target, [data for data in datasets if data.target == target])
        for finding in _findings(subject, _CHECKS[entry.kind], choice.instance, examples):
            where = "" if target == targets[0] else f", on {target.plural}"
            yield attrs.evolve(finding, check=finding.check + where)


def _findings(subject: str, tests: list[Check], instance: object, examples: Examples) -> Iterator[Finding]:
    for index, test in enumerate(tests):
        finding = attempt(subject, test, instance, examples)
        yield finding
        if index == 0 and finding.status != "passed":  # the others would only repeat it
            return


__all__ = ["Finding", "check", "run_checks"]
