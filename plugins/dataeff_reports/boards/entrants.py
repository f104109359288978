"""Finds a benchmark's trials among records, and gathers each entrant's across the tasks."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np

from dataeff_core import Benchmark, Record
from dataeff_core.analysis import (
    Estimate,
    ExactSpec,
    Row,
    Track,
    area_weights,
    estimate_mean,
    independent_sum,
    key_of,
    league_of,
    matches,
    tracks_of,
    with_defaults_marked,
)
from dataeff_core.base import Spec, parse
from dataeff_core.store import (
    METHOD_KINDS,
    Kind,
    blocks_of,
    identity_in,
    method_of,
    method_text,
    sampling_of,
    spec_of,
)

CLEAN = "clean"
Part = tuple[str, str]
"""A task's title and a condition's."""
Search = Callable[[Callable[[Record], bool]], list[Record]]
"""Gives the records whose dataset and protocol pass a test."""


@attrs.define(eq=False)
class Entrant:
    """A head under each task's own encoder, or a whole learner; with its regularizer and its selector."""

    row: Row
    """All of its trials, under its label."""
    rows: dict[str, Row]
    """For each task, the trials that count. Their points are pairs of a condition and a size."""
    is_head: bool
    is_baseline: bool
    tried: set[Part]
    complete: set[Part]
    """Where it has every size and repeat."""
    areas: dict[str, Row]
    """For each task, a row with one point for each complete condition: the area under its curve."""

    def curve(self, tasks: Sequence[str], metric: str) -> dict[int, Estimate]:
        """Return the mean over these tasks on clean data, at each size that all of them have."""
        rows = [self.rows[task] for task in tasks]
        columns = {
            size: [row.column(key_of([CLEAN, size]), metric) for row in rows]
            for size in sorted(set(map(_size, rows[0].records)))
        }
        return {
            size: independent_sum([(1 / len(rows), estimate_mean(column)) for column in each])
            for size, each in columns.items()
            if all(each)
        }

    def flaws(self, due: Sequence[Part]) -> list[str]:
        """Say what is wrong with its trials on these parts."""
        lacking = list(dict.fromkeys(part[0] for part in due if part not in self.complete))
        failed = [task for task in lacking if task in self.rows and self.rows[task].failed.total()]
        found = {"failed on": failed, "incomplete on": [task for task in lacking if task not in failed]}
        flaws = [f"{words} {', '.join(tasks)}" for words, tasks in found.items() if tasks]
        is_mixed = any(row.mixes_sources() for row in self.rows.values())
        return flaws + ["mixes trials from different versions of the source"] * is_mixed


def head_of(record: Record) -> Spec | None:
    """Return the head of the trial's learner, with the parameters that were set. None if it has no head."""
    name = record["learner"]["params"].get("head")
    return Spec(name, spec_of(record, "learner").inner("head")) if isinstance(name, str) else None


def head_method(record: Record) -> str:
    """Return the trial's method with its head in place of its learner, or nothing if it has no head."""
    head = head_of(record)
    return method_text(str(head), *(str(spec_of(record, kind)) for kind in METHOD_KINDS[1:])) if head else ""


def task_tracks(benchmark: Benchmark, samples: Sequence[Record], search: Search) -> dict[Part, list[Track]]:
    """Return the benchmark's tracks. A part has several where its data or its protocol has versions."""

    def exact(kind: Kind, text: str) -> Spec:
        [spec] = parse(text)
        return with_defaults_marked(ExactSpec(spec.name, spec.params), samples, kind)

    datasets = {task.title: exact("dataset", task.dataset) for task in benchmark.tasks}
    protocols = {CLEAN: benchmark.protocol, **benchmark.conditions}
    conditions = {condition: exact("protocol", text) for condition, text in protocols.items()}

    def parts_of(record: Record) -> list[Part]:
        tasks = [task for task, spec in datasets.items() if matches(record, "dataset", spec)]
        return [
            (task, c) for task in tasks for c, spec in conditions.items() if matches(record, "protocol", spec)
        ]

    found: dict[Part, list[Track]] = defaultdict(list)
    for track in tracks_of(search(lambda record: bool(parts_of(record))), split_pretraining=False):
        for part in parts_of(track.sample):
            found[part].append(track)
    return found


def entrants_of(
    benchmark: Benchmark, tracks: Mapping[Part, Sequence[Track]], metric: str, seed: int, repeats: int
) -> list[Entrant]:
    """Gather the trials of this seed and these repeats. Of a part's tracks, the fullest counts."""
    encoders = {task.title: parse(task.encoder)[0] for task in benchmark.tasks}
    trials: dict[tuple[str, bool, str], dict[Part, list[Record]]] = defaultdict(dict)
    for part, versions in tracks.items():
        for row in max(versions, key=lambda track: len(track.rows)).rows:
            counted = [
                record for record in row.records if record["seed"] == seed and record["repeat"] < repeats
            ]
            own = trials[_identity(row.records[0], encoders[part[0]])]
            if len(counted) > len(own.get(part, ())):  # an encoder may have several revisions
                own[part] = counted
    trials = {identity: parts for identity, parts in trials.items() if parts}
    twins, revisions = Counter(label for label, *_ in trials), Counter(identity[:2] for identity in trials)
    entrants = []
    for (label, is_head, version), parts in sorted(trials.items()):
        rows = _rows_by_task(parts)
        complete = {
            (task, condition)
            for task, condition in parts
            if all(
                len(rows[task].column(key_of([condition, size]), metric)) == repeats
                for size in benchmark.sizes
            )
        }
        areas = {
            task: _areas(row, [c for t, c in complete if t == task], benchmark.sizes, metric)
            for task, row in rows.items()
        }
        name = label + " [no encoder]" * (not is_head and twins[label] > revisions[label, is_head])
        name += f" [{version}]" * bool(version and revisions[label, is_head] > 1)
        league = _league(list(rows.values()), is_head=is_head, is_everywhere=len(rows) == len(encoders))
        row = Row(name, [record for each in rows.values() for record in each.records], league)
        entrants.append(
            Entrant(row, rows, is_head, is_head and label == benchmark.baseline, set(parts), complete, areas)
        )
    return entrants


def _identity(record: Record, encoder: Spec) -> tuple[str, bool, str]:
    """Return the entrant's label, whether it is a head on this encoder, and what tells its versions apart."""
    head, learner = head_of(record), record["identity"]["learner"]
    others = {key for key in learner["params"] if key.partition(".")[0] != "head"}
    is_head = bool(head and matches(record, "learner", encoder) and others <= encoder.params.keys())
    # Under a head, the encoder's package and revision come first, and differ from task to task.
    entries = [identity_in(record, kind) for kind in METHOD_KINDS]
    packages = "+".join(entry["package"] for entry in entries).split("+")[is_head:]
    revisions = "+".join(str(entry["revision"]) for entry in entries).split("+")[is_head:]
    words = [
        f"{package} r{revision}"
        for package, revision in zip(packages, revisions, strict=False)
        if package != "dataeff_core"
    ]
    version = " ".join([*words, *(entry["source"][:8] for entry in entries if "source" in entry)])
    return head_method(record) if is_head else method_of(record), is_head, version


def _rows_by_task(parts: Mapping[Part, Sequence[Record]]) -> dict[str, Row]:
    conditions = {record["id"]: condition for (_, condition), records in parts.items() for record in records}
    by_task: dict[str, list[Record]] = defaultdict(list)
    for (task, _), records in parts.items():
        by_task[task] += records
    return {
        task: Row(
            task, records, league_of(records[0]), point_of=lambda r: key_of([conditions[r["id"]], _size(r)])
        )
        for task, records in by_task.items()
    }


def _areas(row: Row, conditions: Sequence[str], sizes: Sequence[int], metric: str) -> Row:
    """Sum each draw's curve into one trial, once, since every test of the benchmark is on areas."""
    weights, found = np.array(area_weights(sizes)), Row(row.label, row.records[:1])
    for condition in conditions:
        point, points = key_of(condition), [key_of([condition, size]) for size in sizes]
        found.finished[point], found.known_blocks[point, metric] = {}, {}
        for draw in row.finished[points[0]]:
            trials = [row.finished[each][draw] for each in points]
            share = sum(sampling_of(trial)["share"] for trial in trials) / len(trials)
            found.finished[point][draw] = trials[0] | {
                "draw": " ".join(str(trial["draw"]) for trial in trials),
                "metrics": {metric: float(weights @ [trial["metrics"][metric] for trial in trials])},
                "sampling": sampling_of(trials[0]) | {"share": share},
            }
            blocks = [blocks_of(trial, metric) for trial in trials]
            if min(map(len, blocks)) == max(map(len, blocks)) > 1:
                found.known_blocks[point, metric][draw] = weights @ blocks
    return found


def _size(record: Record) -> int:
    return int(record["point"].get(record["summary"]["axis"] or "", 0))


def _league(rows: Sequence[Row], *, is_head: bool, is_everywhere: bool) -> str:
    """Name what sets an entrant apart from the heads, for which a pre-trained encoder goes without saying."""
    advantages = Counter(word for row in rows for word in row.league.split(", ") if word)
    if is_head and not (is_everywhere and advantages["pre-trained"] == len(rows)):
        del advantages["pre-trained"]
    return ", ".join(advantages) or ("" if is_head else "no pre-training")
