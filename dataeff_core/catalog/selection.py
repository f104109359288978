"""Which records a report is about: from which registries, and of which suite and entries."""

import functools
import os
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import attrs

from dataeff_core.analysis.benchmark import Scoreboard, scoreboards_of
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
from dataeff_core.analysis.tracks import key_of
from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.spec import Spec, parse
from dataeff_core.catalog.discovery import Catalog, as_dataset
from dataeff_core.contract.protocol import point_keys
from dataeff_core.contract.suite import Suite, as_entries
from dataeff_core.store import DEFAULT_REGISTRY, Registry, reference_registry
from dataeff_core.store.reading import setting_of
from dataeff_core.store.record import ALL_KINDS, KINDS, METHOD_KINDS, Kind, Record
from dataeff_core.store.snapshot import Snapshot, Test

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

    def __attrs_post_init__(self) -> None:
        """Read `-d tickets.csv` as the dataset that a run makes of it."""
        named = (as_dataset(self.catalog, d) if os.path.exists(d) else d for d in self.datasets)
        object.__setattr__(self, "datasets", tuple(named))

    @cached_property
    def own(self) -> Snapshot:
        return Registry(self.registry).snapshot()

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.plugins)

    @cached_property
    def _suite(self) -> Suite | None:
        if self.suite is None:
            return None
        return self.catalog.suite(self.suite).replacing(datasets=self.datasets, protocols=self.protocols)

    def stored(self, *, setting: Test | None = None, method: Test | None = None) -> list[Record]:
        """Return one's own records, over the reference if it is asked for or there is nothing else.

        The tests are those of `Snapshot.search`, and spare reading the rest.
        """
        found = (snapshot.search(setting=setting, method=method) for snapshot in self._snapshots)
        return list(functools.reduce(dict.__or__, found).values())

    @cached_property
    def _snapshots(self) -> list[Snapshot]:
        if not self.own and not self.reference:
            notices.warning(
                "There are no results in %s, so these are the shipped reference results.", self.registry
            )
        return [reference_registry().snapshot(), self.own] if self.reference or not self.own else [self.own]

    def _tests(self, known: Sequence[Record]) -> tuple[Test, Test]:
        """Return the tests of a record's setting and of its method. Names are looked up in the `known`."""
        methods = read_filter(known, {kind: getattr(self, f"{kind}s") for kind in ALL_KINDS})
        settings = {kind: methods.pop(kind) for kind in KINDS if kind in methods.keys() - METHOD_KINDS}
        blocks = self._suite_filters(self._suite, known) if self._suite else []
        headed = {key_of(r["learner"]) for r in with_heads(known, self.heads)} if self.heads else None
        return (
            lambda r: passes(r, settings) and (not blocks or any(passes(r, block) for block in blocks)),
            lambda r: passes(r, methods) and (headed is None or key_of(r["learner"]) in headed),
        )

    @cached_property
    def _stored_tests(self) -> tuple[Test, Test]:
        return self._tests([sample for snapshot in self._snapshots for sample in snapshot.samples])

    def narrow(self, records: list[Record]) -> list[Record]:
        """Return those of these records that match."""
        setting, method = self._tests(records)
        return [record for record in records if setting(record) and method(record)]

    def matching(self) -> list[Record]:
        """Return the stored records that match, and read no others."""
        setting, method = self._stored_tests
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

    def on_any_protocol(self, records: Sequence[Record]) -> list[Record]:
        """If some of these had an unlabelled pool, return them with the same methods' records without one."""
        if not (setting := same_without_pool(records)):
            return []
        lenders = self.stored(setting=setting, method=self._stored_tests[1])
        return list({record["id"]: record for record in (*lenders, *records)}.values())

    def main_suites(self) -> dict[str, Suite]:
        """The one that was named, or else those that their plugins call main."""
        if self._suite:
            return {Path(self.suite).stem if isinstance(self.suite, str | Path) else "suite": self._suite}
        return {name: suite for name, suite in self.catalog.suites.items() if suite.main}

    def records_to_rank(self) -> list[Record]:
        return self.shown_and_left_out(self.shipped_tasks())[0]

    def shipped_tasks(self) -> set[str]:
        """Return the ids of the benchmarks' shipped trials, which are too many to show unasked."""
        is_named = any((self.suite, self.learners, self.selectors, self.heads))
        boards = [] if is_named else self.scoreboards()
        return {trial for board in boards for trial in board.covered if trial not in self.own}

    def scoreboards(self) -> list[Scoreboard]:
        """Rank the named benchmark, or else every one. There are none where -d or -p asks for boards."""
        suites = self.main_suites() if self._suite else self.catalog.suites
        if self.datasets or self.protocols or not any(suite.benchmark for suite in suites.values()):
            return []
        is_filtered = any((self.learners, self.regularizers, self.selectors, self.heads))
        wanted = {record["id"] for record in self.records()} if is_filtered else None
        samples = [sample for snapshot in self._snapshots for sample in snapshot.samples]
        found = scoreboards_of(suites, samples, lambda test: self.stored(setting=test), wanted)
        if self._suite and not found:
            notices.warning("No row has all repeats of a whole kind of data, so there is no score yet.")
        return found

    def shown_and_left_out(self, covered: Container[str] = ()) -> tuple[list[Record], list[Record]]:
        """Split the records that no score table covers, by whether the main suites show them."""
        records = [record for record in self.records() if record["id"] not in covered]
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


def same_without_pool(records: Iterable[Record]) -> Test | None:
    """Return a test for the settings of these records less their pool, or None if none had a pool."""
    wanted = set(map(without_pool, records)) - {None}
    return (lambda setting: key_of(setting_of(setting)) in wanted) if wanted else None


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
