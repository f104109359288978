"""Which records a report is about: from which registries, and of which suite and entries."""

import functools
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import attrs

from dataeff_core.analysis.filters import (
    ExactSpec,
    Filter,
    names_points,
    passes,
    read_filter,
    with_defaults_marked,
    with_heads,
)
from dataeff_core.analysis.pools import without_pool
from dataeff_core.analysis.side_studies import without_side_studies
from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.spec import Spec, parse
from dataeff_core.catalog import Catalog
from dataeff_core.contract.protocol import point_keys
from dataeff_core.contract.suite import Suite, as_entries
from dataeff_core.store import DEFAULT_REGISTRY, Registry, reference_registry
from dataeff_core.store.record import ALL_KINDS, KINDS, METHOD_KINDS, Kind, Record

Entries = str | Iterable[str]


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

    @cached_property
    def own(self) -> dict[str, Record]:
        return Registry(self.registry).read()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.plugins)

    @cached_property
    def _suite(self) -> Suite | None:
        if self.suite is None:
            return None
        return self.catalog.suite(self.suite).replacing(datasets=self.datasets, protocols=self.protocols)

    def stored(self) -> list[Record]:
        """One's own records, over the reference if it is asked for or there is nothing else."""
        return list(self._stored)

    @cached_property
    def _stored(self) -> list[Record]:
        records = self.own
        if not records and not self.reference:
            notices.warning(
                "There are no results in %s, so these are the shipped reference results.", self.registry
            )
        if self.reference or not records:
            records = reference_registry().read() | records
        return list(records.values())

    def narrow(self, records: list[Record]) -> list[Record]:
        wanted = read_filter(records, {kind: getattr(self, f"{kind}s") for kind in ALL_KINDS})
        blocks = self._suite_filters(self._suite, records) if self._suite else []
        records = with_heads(records, self.heads) if self.heads else records
        records = [record for record in records if passes(record, wanted)] if wanted else records
        if blocks:
            records = [record for record in records if any(passes(record, block) for block in blocks)]
        return records

    def records(self) -> list[Record]:
        if records := self.narrow(self.stored()):
            return records
        hint = "" if self.reference else ", or add --reference"
        raise InputError(f"No results in {self.registry} match. Make some with `dataeff run`{hint}.")

    def on_any_protocol(self, records: Sequence[Record]) -> list[Record]:
        """If some of these had an unlabelled pool: where to look for the same methods without one."""
        if not any(map(without_pool, records)):
            return []
        stored = self.stored()
        wanted = read_filter(stored, {kind: getattr(self, f"{kind}s") for kind in METHOD_KINDS})
        return [r for r in (with_heads(stored, self.heads) if self.heads else stored) if passes(r, wanted)]

    def main_suites(self) -> dict[str, Suite]:
        """The one that was named, or else those that their plugins call main."""
        if self._suite:
            return {Path(self.suite).stem if isinstance(self.suite, str | Path) else "suite": self._suite}
        return {name: suite for name, suite in self.catalog.suites.items() if suite.main}

    def records_to_rank(self) -> list[Record]:
        return self.shown_and_left_out()[0]

    def shown_and_left_out(self) -> tuple[list[Record], list[Record]]:
        records = self.records()
        if any((self.learners, self.regularizers, self.selectors, self.heads)) or all(
            r["id"] in self.own for r in records
        ):
            return records, []
        blocks = tuple(block for suite in self.main_suites().values() for block in suite.blocks)
        shown = without_side_studies(records, self.own, Suite("", blocks))
        ids = {record["id"] for record in shown}
        if left_out := [record for record in records if record["id"] not in ids]:
            whose = "the suite does" if self._suite else "the main suites do"
            notices.warning(
                "Left out: %d shipped trials that %s not run. -l or -r shows them.", len(left_out), whose
            )
        return shown, left_out

    def has_given_points(self, record: Record) -> bool:
        specs = [spec for text in self.protocols for spec in parse(text, [record["protocol"]["name"]])]
        return self.suite is not None or names_points(record, {"protocol": specs})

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
            params = {key: resolved[key] for key in (*params, *point_keys(entry.cls))}
        specs.append(ExactSpec(spec.name, params))
    return specs
