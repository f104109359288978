"""A benchmark with its entrants, and the parts on which they are scored."""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cached_property

import attrs

from dataeff_core import Benchmark, Record
from dataeff_core.analysis import Estimate, Track, key_of
from dataeff_reports.benchmarks.averages import Averages
from dataeff_reports.benchmarks.entrants import CLEAN, Case, Entrant, control_of
from dataeff_reports.boards.methods import head_method
from dataeff_reports.boards.notes import Disclosures
from dataeff_reports.boards.ranking import sign_of

SCORE = "score"
_METHODS_NAMED = 5


def part_key(name: str) -> bytes:
    """Return the point of a score table at which the score, a kind, a condition or a task stands."""
    return key_of({"part": name})


@attrs.frozen
class Uncounted:
    """Trials of one method on the benchmark's tasks that do not count, and why."""

    label: str
    reason: str
    records: Sequence[Record]


@attrs.frozen(eq=False, slots=False, kw_only=True)
class Contest:
    """A benchmark with its entrants. One without a name is made of the datasets that some results share."""

    benchmark: Benchmark
    title: str
    metric: str
    entrants: list[Entrant]
    tracks: list[Track]
    """The tasks' own tracks."""
    disclosures: Disclosures
    suite: str = ""
    summary: str = ""
    remark: str = ""
    """A further sentence for its table's caption."""
    repeats: int | None = None
    baseline: Entrant | None = None
    uncounted: Sequence[Uncounted] = ()

    @cached_property
    def averages(self) -> Averages:
        return Averages(sign_of(self.tracks[0], self.metric))

    @property
    def tasks(self) -> list[str]:
        return [task.title for task in self.benchmark.tasks]

    @cached_property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(task.kind for task in self.benchmark.tasks if task.kind))

    @property
    def conditions(self) -> list[str]:
        return list(self.benchmark.conditions)

    @cached_property
    def parts(self) -> dict[str, list[Case]]:
        """The cases that the score, each kind, each task and each condition is the mean of."""
        tried = {case for entrant in self.entrants for case in entrant.curves if case[1] != CLEAN}
        tried_tasks = {task for task, _ in tried}
        tried_conditions = {condition for _, condition in tried}
        parts: dict[str, list[Case]] = defaultdict(list)
        for condition in self.conditions or [CLEAN]:
            for task in self.benchmark.tasks:
                case = task.title, condition
                # A task cannot take a condition if it was run under the others, and other tasks under this.
                if case not in tried and task.title in tried_tasks and condition in tried_conditions:
                    continue
                names = [SCORE, task.kind, task.title, condition if self.conditions else ""]
                for name in dict.fromkeys(filter(None, names)):
                    parts[name].append(case)
        if self.conditions:
            parts[CLEAN] = [(task, CLEAN) for task in self.tasks]
        for condition in self.benchmark.controls:
            parts[control_of(condition)] = [(task, control_of(condition)) for task, _ in parts[condition]]
        return dict(parts)

    @property
    def settings(self) -> list[str]:
        """Clean data and the conditions, each after its control if it has one."""
        settings = [CLEAN]
        for condition in self.conditions:
            if condition in self.benchmark.controls:
                settings.append(control_of(condition))
            settings.append(condition)
        return settings

    def cases_without(self, condition: str) -> list[Case]:
        """Return the cases that differ from a condition's in nothing else: its control, or clean data."""
        if condition in self.benchmark.controls:
            return self.parts[control_of(condition)]
        return [(task, CLEAN) for task in self.tasks_of(condition)]

    def tasks_of(self, part: str) -> list[str]:
        return list(dict.fromkeys(task for task, _ in self.parts[part]))

    def kinds_due(self, entrant: Entrant) -> list[str]:
        """Return the kinds of data that it must run: all for a head, or those that a learner takes."""
        tried = {task for task, _ in entrant.curves}
        return [kind for kind in self.kinds if entrant.is_head or tried.intersection(self.tasks_of(kind))]

    def cases_due(self, entrant: Entrant) -> list[Case]:
        kinds = self.kinds_due(entrant)
        if kinds == self.kinds:
            return self.parts[SCORE]
        return [case for kind in kinds for case in self.parts[kind]]

    def has_a_say(self, entrant: Entrant) -> bool:
        """Return whether the entrant has a whole kind of data, or would have if it did not mix versions."""
        return any(entrant.has_trials(self.parts[part]) for part in self.kinds or [SCORE])

    def curve(self, entrant: Entrant, tasks: Sequence[str]) -> dict[float, Estimate]:
        """Return the entrant's mean over these tasks at the benchmark's sizes, and with no labels."""
        curve = self.averages.curve(entrant, tasks)
        return {size: mean for size, mean in curve.items() if size in (0, *self.benchmark.sizes)}

    def flags(self, entrant: Entrant) -> list[str]:
        """Say what is wrong with an entrant's trials."""
        failed: dict[str, None] = {}
        lacking: dict[str, None] = {}
        for task, condition in self.cases_due(entrant):
            curve = entrant.curves.get((task, condition))
            if curve is None or not curve.area:
                tasks = failed if curve and curve.row.failed else lacking
                tasks[task] = None
        flags = [entrant.mixture, entrant.remark]
        if failed:
            flags.append(f"failed on {', '.join(failed)}")
        if lacking:
            flags.append(f"incomplete on {', '.join(lacking)}")
        return list(filter(None, flags))

    def chosen(self, wanted: Container[str] | None = None) -> list[Entrant]:
        """Return the entrants with a `wanted` trial. Where there are conditions, they must have tried one."""
        return [
            entrant
            for entrant in self.entrants
            if has_any(entrant.row.records, wanted)
            if not self.conditions or any(condition != CLEAN for _, condition in entrant.curves)
        ]

    def what_does_not_count(self, wanted: Container[str] | None, own: Container[str]) -> list[str]:
        """Return a sentence for each reason why some of one's `own` trials, if `wanted`, do not count."""
        by_reason = defaultdict(list)
        for each in self.uncounted:
            if has_any(each.records, wanted) and has_any(each.records, own):
                by_reason[each.reason].append(each)
        sentences = []
        for reason, group in by_reason.items():
            count = sum(len(each.records) for each in group)
            labels = sorted({each.label for each in group})
            methods = ", ".join(labels[:_METHODS_NAMED])
            if len(labels) > _METHODS_NAMED:
                methods += f" and {len(labels) - _METHODS_NAMED} more"
            trials = "1 trial" if count == 1 else f"{count:,} trials"
            sentences.append(f"{trials} of {methods} cannot count: {reason}.")
        return sentences

    @cached_property
    def covered(self) -> set[str]:
        """The ids of the trials that its table stands for. A track with further sizes keeps its board."""
        found: set[str] = set()
        for track in self.tracks:
            further = {point for point, size in track.sizes.items() if size not in self.benchmark.sizes}
            with_further = (row for row in track.rows if further & {*row.finished, *row.failed})
            if not further or all(
                head_method(row.records[0]) == self.benchmark.baseline for row in with_further
            ):
                found.update(record["id"] for row in track.rows for record in row.records)
        return found


def has_any(records: Sequence[Record], wanted: Container[str] | None) -> bool:
    """Return whether one of the records is wanted. None wants all."""
    return wanted is None or any(record["id"] in wanted for record in records)
