"""Which records a report is about: from which registries, and of which suite and entries."""

import functools
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Unpack

import attrs

from dataeff_core import InputError, Record, Suite, SuiteName
from dataeff_core.analysis import key_of
from dataeff_core.base import Spec, notices, parse
from dataeff_core.catalog import Catalog, as_dataset, on_dev
from dataeff_core.contract import as_entries, point_keys
from dataeff_core.store import (
    ALL_KINDS,
    DEFAULT_REGISTRY,
    KINDS,
    METHOD_KINDS,
    Kind,
    Registry,
    Snapshot,
    Test,
    editable,
    is_dev,
    reference_registry,
)
from dataeff_reports.records.filters import (
    ExactSpec,
    Filter,
    passes,
    read_filter,
    with_defaults_marked,
    with_heads,
)
from dataeff_reports.records.scope import Scope


@attrs.frozen(kw_only=True)
class Selection:
    """A suite chooses its tracks and points, and the shipped results that stand there beside one's own."""

    registry: str | Path = DEFAULT_REGISTRY
    reference: bool = False
    suite: str | Path | Suite | None = None
    datasets: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    learners: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    regularizers: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    protocols: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    selectors: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    heads: tuple[str, ...] = attrs.field(default=(), converter=as_entries)
    plugins: Iterable[str | Path] = ()
    dev: bool = False
    """Whether to take only the trials of `--dev`, and each benchmark in that form."""

    def __attrs_post_init__(self) -> None:
        """Read `-d tickets.csv` as the dataset that a run makes of it."""
        named = (as_dataset(self.catalog, d) if os.path.exists(d) else d for d in self.datasets)
        object.__setattr__(self, "datasets", tuple(named))

    @cached_property
    def own(self) -> Snapshot:
        """One's own records. Only the default registry may be absent: any other name was mistyped."""
        registry = Registry(self.registry)
        if not registry.exists() and registry.path != DEFAULT_REGISTRY:
            raise InputError(f"There is no registry {registry.path}. Check the name, or leave it out.")
        return registry.snapshot()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.plugins)

    @cached_property
    def named_suite(self) -> Suite | None:
        if self.suite is None:
            return None
        suite = self.catalog.suite(self.suite).replacing(datasets=self.datasets, protocols=self.protocols)
        return on_dev(suite) if self.dev else suite

    @cached_property
    def suites(self) -> dict[str, Suite]:
        """All registered suites, by name."""
        return {name: on_dev(suite) if self.dev else suite for name, suite in self.catalog.suites.items()}

    def stored(self, *, setting: Test | None = None, method: Test | None = None) -> list[Record]:
        """Return one's own records, over the reference if it is asked for or there is nothing else.

        The tests are those of `Snapshot.search`, and spare reading the rest.
        """
        found = (snapshot.search(setting=setting, method=method) for snapshot in self.snapshots)
        return list(functools.reduce(dict.__or__, found).values())

    @cached_property
    def snapshots(self) -> list[Snapshot]:
        if not self.own and not self.reference:
            notices.warning(
                "There are no results in %s, so these are the shipped reference results.", self.registry
            )
        return [reference_registry().snapshot(), self.own] if self.reference or not self.own else [self.own]

    def _tests(self, known: Sequence[Record]) -> tuple[Test, Test]:
        """Return the tests of a record's setting and of its method. Names are looked up in the `known`."""
        methods = read_filter(known, {kind: getattr(self, f"{kind}s") for kind in ALL_KINDS})
        settings = {kind: methods.pop(kind) for kind in KINDS if kind in methods.keys() - METHOD_KINDS}
        blocks = self._suite_filters(self.named_suite, known) if self.named_suite else []
        headed = {key_of(r["learner"]) for r in with_heads(known, self.heads)} if self.heads else None

        def has_setting(record: Record) -> bool:
            if self.dev and not is_dev(record):
                return False
            is_in_suite = not blocks or any(passes(record, block) for block in blocks)
            return is_in_suite and passes(record, settings)

        def has_method(record: Record) -> bool:
            return passes(record, methods) and (headed is None or key_of(record["learner"]) in headed)

        return has_setting, has_method

    @cached_property
    def stored_tests(self) -> tuple[Test, Test]:
        return self._tests([sample for snapshot in self.snapshots for sample in snapshot.samples])

    def narrow(self, records: list[Record]) -> list[Record]:
        """Return those of these records that match."""
        setting, method = self._tests(records)
        return [record for record in records if setting(record) and method(record)]

    def matching(self) -> list[Record]:
        """Return the stored records that match, and read no others."""
        setting, method = self.stored_tests
        records = self.stored(setting=setting, method=method)
        # A setting has no point, so those are tested here: once for the records that share both objects.
        places = [(id(record["protocol"]), id(record["point"])) for record in records]
        verdicts = {place: setting(r) for place, r in dict(zip(places, records, strict=True)).items()}
        return [record for place, record in zip(places, records, strict=True) if verdicts[place]]

    def requested(self) -> list[Record]:
        """Return the matching records. The reference is among them only if it is asked for."""
        return self.matching() if self.reference or self.own else []

    def records(self) -> list[Record]:
        if records := self.matching():
            return records
        hint = "" if self.reference else ", or add --reference"
        raise InputError(f"No results in {self.registry} match. Make some with `dataeff run`{hint}.")

    def _suite_filters(self, suite: Suite, records: Sequence[Record]) -> list[Filter]:
        @functools.cache
        def specs(kind: Kind, text: str) -> list[Spec]:
            return [
                with_defaults_marked(spec, records, kind) for spec in exact_specs(self.catalog, kind, text)
            ]

        return [
            {
                kind: [spec for text in texts for spec in specs(kind, text)]
                for kind in KINDS
                if kind not in METHOD_KINDS and (texts := block.entries(kind))
            }
            for block in suite.blocks
        ]


def exact_specs(catalog: Catalog, kind: str, text: str) -> list[Spec]:
    """Specs that match just what this entry would run. They work without its plugin too."""
    specs: list[Spec] = []
    for spec in parse(text, catalog.entries[kind]):
        params = dict(spec.params)
        if entry := catalog.entries[kind].get(spec.name):
            resolved = catalog.choice(kind, spec).stored["params"]
            params = {key: resolved[key] for key in (*params, *point_keys(entry.cls)) if key in resolved}
        specs.append(ExactSpec(spec.name, params))
    return specs


def load_records(suite: SuiteName | None = None, **scope: Unpack[Scope]) -> list[Record]:
    """Return the matching records of the registry. The reference is among them only if it is asked for."""
    return list(map(editable, Selection(suite=suite, **scope).requested()))
