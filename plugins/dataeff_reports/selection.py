"""Which of the selected records a report shows, and in which tables."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import attrs

from dataeff_core import InputError, Record, Suite
from dataeff_core.analysis import key_of
from dataeff_core.base import Spec, notices, parse
from dataeff_core.store import Test, is_dev, setting_of
from dataeff_reports.benchmarks.admission import contests_of
from dataeff_reports.benchmarks.contest import Contest
from dataeff_reports.benchmarks.factors import encoder_boards, regularizer_boards
from dataeff_reports.benchmarks.scoreboard import Scoreboard, benchmark_board
from dataeff_reports.boards.notes import Disclosures
from dataeff_reports.boards.pools import setting_without_pool
from dataeff_reports.boards.side_studies import without_side_studies
from dataeff_reports.records.selection import Selection

_BOARDS_BY = {"encoder": encoder_boards, "regularizer": regularizer_boards}


@attrs.frozen(kw_only=True)
class ReportSelection(Selection):
    """The selected records, with the benchmarks and the shipped results that stand beside them."""

    @property
    def filters_methods(self) -> bool:
        return any((self.learners, self.regularizers, self.selectors, self.heads))

    def matching(self) -> list[Record]:
        """Return the stored records that match. Those of the dev split come only when they are asked for."""
        records = super().matching()
        if self.dev or self.suite is not None or any("dev" in spec.params for spec in self._protocol_specs):
            return records
        on_test_sets = [record for record in records if not is_dev(record)]
        if records and not on_test_sets:
            notices.warning("The results that match are all on the dev split. --dev shows them.")
        return on_test_sets

    @cached_property
    def _protocol_specs(self) -> list[Spec]:
        names = {sample["protocol"]["name"] for snapshot in self.snapshots for sample in snapshot.samples}
        return [spec for text in self.protocols for spec in parse(text, names)]

    def with_rows_of_no_pool(self, records: Sequence[Record]) -> list[Record]:
        """If some of these had an unlabelled pool, return them with the same methods' records without one."""
        has_setting = same_without_pool(records)
        if has_setting is None:
            return []
        _, has_method = self.stored_tests
        lenders = self.stored(setting=has_setting, method=has_method)
        return list({record["id"]: record for record in (*lenders, *records)}.values())

    def main_suites(self) -> dict[str, Suite]:
        """Return the suite that was named, or else those that their plugins call main."""
        if self.named_suite is None:
            return {name: suite for name, suite in self.suites.items() if suite.main}
        name = str(self.suite) if isinstance(self.suite, str | Path) else "suite"
        return {name if name in self.suites else Path(name).name: self.named_suite}

    @cached_property
    def disclosures(self) -> Disclosures:
        return Disclosures.of_suites([*self.catalog.suites.values(), *self.main_suites().values()])

    @cached_property
    def contests(self) -> list[Contest]:
        """The named benchmark, or else every one. There are none where -d or -p asks for boards."""
        if self.datasets or self.protocols:
            return []
        suites = self.main_suites() if self.named_suite else self.suites
        samples = [sample for snapshot in self.snapshots for sample in snapshot.samples]
        return contests_of(suites, samples, lambda test: self.stored(setting=test))

    @cached_property
    def wanted(self) -> set[str] | None:
        """The ids of the trials whose methods pass the filters, or None if there is no such filter."""
        return {record["id"] for record in self.records()} if self.filters_methods else None

    def scoreboards(self) -> list[Scoreboard]:
        """Rank each benchmark on which some row has a whole kind of data. Of the others, say why not."""
        boards = []
        for contest in self.contests:
            board = benchmark_board(contest, self._wanted_in(contest), self.own)
            if board:
                boards.append(board)
                continue
            for sentence in contest.what_does_not_count(self.wanted, self.own):
                notices.warning("%s: %s", contest.title, sentence)
            if self.named_suite:
                notices.warning("No row has all repeats of a whole kind of data, so there is no score yet.")
        return boards

    def _wanted_in(self, contest: Contest) -> set[str] | None:
        """Return the wanted ids. `--head` alone leaves out the shipped rows under other encoders."""
        if self.wanted is None or self.learners or not self.heads:
            return self.wanted
        whole_learners = (entrant for entrant in contest.chosen() if not entrant.is_head)
        ids = (record["id"] for entrant in whole_learners for record in entrant.row.records)
        return self.wanted - {trial for trial in ids if trial not in self.own}

    def scoreboards_by(self, factor: str) -> list[Scoreboard]:
        """Rank the encoders or the regularizers of each benchmark. One with conditions must be named."""
        if factor not in _BOARDS_BY:
            raise InputError(f"--by takes {' or '.join(_BOARDS_BY)}, not {factor!r}.")
        if self.datasets or self.protocols or (self.named_suite and not self.named_suite.benchmark):
            raise InputError(
                f"--by {factor} ranks a whole benchmark, such as standard. It takes no -d or -p."
            )
        contests = [contest for contest in self.contests if self.named_suite or not contest.conditions]
        boards = [board for contest in contests for board in _BOARDS_BY[factor](contest, self.wanted)]
        if not boards:
            hint = "" if self.reference or not self.own else " --reference adds the shipped results."
            raise InputError(f"No results in {self.registry} rank a benchmark's {factor}s.{hint}")
        return boards

    def records_to_rank(self) -> list[Record]:
        shown, _ = self.shown_and_left_out(self.shipped_tasks())
        return shown

    def shipped_tasks(self) -> set[str]:
        """Return the ids of the benchmarks' shipped trials, which are too many to show unasked."""
        if any((self.suite, self.learners, self.selectors, self.heads)):
            return set()
        return {trial for contest in self.contests for trial in contest.covered if trial not in self.own}

    def shown_and_left_out(self, covered: Container[str] = ()) -> tuple[list[Record], list[Record]]:
        """Split the records that no score table covers, by whether the main suites show them."""
        records = [record for record in self.records() if record["id"] not in covered]
        if self.filters_methods or all(record["id"] in self.own for record in records):
            return records, []
        if self.named_suite and self.named_suite.benchmark:  # its blocks hold the baseline alone
            return records, []
        blocks = [block for suite in self.main_suites().values() for block in suite.blocks]
        shown = without_side_studies(records, self.own, blocks)
        shown_ids = {record["id"] for record in shown}
        left_out = [record for record in records if record["id"] not in shown_ids]
        if left_out:
            whose = "the suite does" if self.named_suite else "the main suites do"
            notices.warning(
                "Left out: %d shipped trials that %s not run. -l or -r shows them.", len(left_out), whose
            )
        return shown, left_out

    def has_given_points(self, record: Record) -> bool:
        """Return whether a suite or -p lists the points of this record's protocol."""
        specs = (spec for spec in self._protocol_specs if spec.name == record["protocol"]["name"])
        lists_points = any(spec.params.keys() & record["summary"]["points"].keys() for spec in specs)
        return self.suite is not None or lists_points


def same_without_pool(records: Iterable[Record]) -> Test | None:
    """Return a test for the settings of these records less their pool, or None if none had a pool."""
    wanted = set(map(setting_without_pool, records)) - {None}
    if not wanted:
        return None
    return lambda setting: key_of(setting_of(setting)) in wanted
