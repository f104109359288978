"""Which of the selected records a report shows, and in which tables."""

from collections.abc import Container, Iterable, Sequence
from pathlib import Path

import attrs

from dataeff_core import Record, Suite
from dataeff_core.analysis import key_of, names_points
from dataeff_core.base import notices, parse
from dataeff_core.catalog import Selection
from dataeff_core.store import Test, setting_of
from dataeff_reports.boards.benchmark import Scoreboard, scoreboards_of
from dataeff_reports.boards.pools import without_pool
from dataeff_reports.boards.side_studies import without_side_studies


@attrs.frozen(kw_only=True)
class ReportSelection(Selection):
    """The selected records, with the benchmarks and the shipped results that stand beside them."""

    def on_any_protocol(self, records: Sequence[Record]) -> list[Record]:
        """If some of these had an unlabelled pool, return them with the same methods' records without one."""
        if not (setting := same_without_pool(records)):
            return []
        lenders = self.stored(setting=setting, method=self.stored_tests[1])
        return list({record["id"]: record for record in (*lenders, *records)}.values())

    def main_suites(self) -> dict[str, Suite]:
        """The one that was named, or else those that their plugins call main."""
        if self.named_suite:
            return {
                Path(self.suite).stem if isinstance(self.suite, str | Path) else "suite": self.named_suite
            }
        return {name: suite for name, suite in self.suites.items() if suite.main}

    def records_to_rank(self) -> list[Record]:
        return self.shown_and_left_out(self.shipped_tasks())[0]

    def shipped_tasks(self) -> set[str]:
        """Return the ids of the benchmarks' shipped trials, which are too many to show unasked."""
        is_named = any((self.suite, self.learners, self.selectors, self.heads))
        boards = [] if is_named else self.scoreboards()
        return {trial for board in boards for trial in board.covered if trial not in self.own}

    def scoreboards(self) -> list[Scoreboard]:
        """Rank the named benchmark, or else every one. There are none where -d or -p asks for boards."""
        suites = self.main_suites() if self.named_suite else self.suites
        if self.datasets or self.protocols or not any(suite.benchmark for suite in suites.values()):
            return []
        is_filtered = any((self.learners, self.regularizers, self.selectors, self.heads))
        wanted = {record["id"] for record in self.records()} if is_filtered else None
        samples = [sample for snapshot in self.snapshots for sample in snapshot.samples]
        found = scoreboards_of(suites, samples, lambda test: self.stored(setting=test), wanted)
        if self.named_suite and not found:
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
            whose = "the suite does" if self.named_suite else "the main suites do"
            notices.warning(
                "Left out: %d shipped trials that %s not run. -l or -r shows them.", len(left_out), whose
            )
        return shown, left_out

    def has_given_points(self, record: Record) -> bool:
        specs = [spec for text in self.protocols for spec in parse(text, [record["protocol"]["name"]])]
        return self.suite is not None or names_points(record, {"protocol": specs})


def same_without_pool(records: Iterable[Record]) -> Test | None:
    """Return a test for the settings of these records less their pool, or None if none had a pool."""
    wanted = set(map(without_pool, records)) - {None}
    return (lambda setting: key_of(setting_of(setting)) in wanted) if wanted else None
