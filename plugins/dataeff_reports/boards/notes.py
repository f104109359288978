"""What stands below a table: notes, and what a benchmark discloses about a method."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import attrs

from dataeff_core import Benchmark, Record, Suite
from dataeff_reports.boards.methods import entry_names


@attrs.frozen
class Note:
    """A remark on a table. Its `advice` says what to type next, and is left out of a table for a paper."""

    text: str
    advice: str = ""
    is_warning: bool = attrs.field(default=False, kw_only=True)
    """Whether something is amiss with the results. A terminal prints only such notes."""

    def __str__(self) -> str:
        return f"{self.text} {self.advice}".strip()


@attrs.frozen
class Disclosures:
    """What some benchmarks disclose about methods. It holds for every result on their tasks' datasets."""

    benchmarks: Sequence[Benchmark]

    @classmethod
    def of_suites(cls, suites: Iterable[Suite]) -> "Disclosures":
        return cls([suite.benchmark for suite in suites if suite.benchmark])

    def about(self, records: Iterable[Record]) -> dict[str, str]:
        """Return what is disclosed about the methods of these trials, by name."""
        found: dict[str, str] = {}
        for record in records:
            names = entry_names(record)
            for benchmark in self.benchmarks:
                disclosed = [name for name in benchmark.disclosures if name in names]
                if disclosed and _has_dataset(benchmark, record):
                    found |= {name: benchmark.disclosures[name] for name in disclosed}
        return found


NO_DISCLOSURES = Disclosures([])


def _has_dataset(benchmark: Benchmark, record: Record) -> bool:
    return any(task.dataset.partition("(")[0] == record["dataset"]["name"] for task in benchmark.tasks)


def as_sentences(disclosed: Mapping[str, str]) -> list[str]:
    """Return each disclosure once, after the names of the methods that it is about."""
    names_by_text = defaultdict(list)
    for name, text in disclosed.items():
        names_by_text[text].append(name)
    sentences = []
    for text, names in names_by_text.items():
        if len(names) > 1 and text.startswith("It "):
            text = "Each " + text.removeprefix("It ")
        sentences.append(f"{', '.join(names)}: {text}")
    return sentences
