"""The commands that run a row's trials again, or another learner on its track."""

import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from dataeff_core import Record
from dataeff_core.analysis import Row, key_of
from dataeff_core.base import Spec
from dataeff_core.store import ALL_KINDS, DEFAULTS, Kind, spec_of
from dataeff_reports.benchmarks.contest import Contest
from dataeff_reports.benchmarks.entrants import Entrant
from dataeff_reports.boards.methods import head_of

_Points = list[dict[str, Any]]


def commands_of(row: Row) -> list[str]:
    """Return the commands that run a row's trials: one for each setting, seed and number of repeats."""
    at_points: dict[tuple[bytes, bytes], list[Record]] = defaultdict(list)
    for record in row.records:
        setting = key_of(record["identity"] | {"point": {}, "repeat": 0})
        at_points[setting, key_of(record["point"])].append(record)
    groups: dict[tuple[bytes, int], list[Record]] = defaultdict(list)
    for (setting, _), records in at_points.items():
        repeats = 1 + max(record["repeat"] for record in records)
        groups[setting, repeats].append(records[0])
    return sorted({_command(records, repeats) for (_, repeats), records in groups.items()})


def _command(records: Sequence[Record], repeats: int) -> str:
    words = _run_words(records[0], [record["point"] for record in records], repeats, instead={})
    return shlex.join([*words, *plugin_words(records[0])])


def plugin_words(record: Record) -> list[str]:
    """Return the flags that load the plugin files of a trial's entries."""
    words = []
    for package, version in record["provenance"].get("packages", {}).items():
        is_plugin_file = version is None and package != "script" and "+" not in package
        if is_plugin_file:
            words += ["--plugin", f"{package}.py"]
    return words


def suite_words(contest: Contest) -> list[str]:
    """Return the arguments that name a benchmark."""
    return [contest.suite, "--dev"] if contest.benchmark.is_dev else [contest.suite]


def commands_on_benchmark(contest: Contest, entrant: Entrant) -> list[str]:
    """Return the command that runs an entrant, and others for any sizes beyond the benchmark's."""
    trial = entrant.samples[0]
    words = ["dataeff", "run", *suite_words(contest)]
    # One learner for all tasks is named whole, since a suite may run a head under several encoders.
    learners = {str(spec_of(record, "learner")) for record in entrant.samples}
    words += ["--head", str(head_of(trial))] if len(learners) > 1 else ["-l", *learners]
    for kind, default in DEFAULTS.items():
        if str(spec_of(trial, kind)) != default:
            words += [f"-{kind[0]}", str(spec_of(trial, kind))]
    words += plugin_words(trial)
    commands = [shlex.join(words)]
    axis = trial["summary"]["axis"] or ""
    beyond = [r for r in entrant.row.records if r["point"].get(axis) not in (0, *contest.benchmark.sizes)]
    datasets_at = defaultdict(set)
    for record in beyond:
        datasets_at[key_of(record["point"])].add(str(spec_of(record, "dataset")))
    n_datasets = len({str(spec_of(record, "dataset")) for record in entrant.samples})
    on_all: list[Record] = []
    on_some: list[Record] = []
    for record in beyond:
        is_on_all = len(datasets_at[key_of(record["point"])]) == n_datasets
        (on_all if is_on_all else on_some).append(record)
    if on_all:
        protocol = _protocol_at(on_all[0], [record["point"] for record in on_all])
        commands.append(shlex.join([*words, "-p", str(protocol)]))
    return commands + commands_of(Row(entrant.row.label, on_some))


def command_on_track(record: Record, points: _Points, repeats: int, instead: Mapping[Kind, str]) -> str:
    """Return the command that runs some other entries on this record's track."""
    return shlex.join(_run_words(record, points, repeats, instead))


def _run_words(record: Record, points: _Points, repeats: int, instead: Mapping[Kind, str]) -> list[str]:
    texts = {kind: [instead.get(kind) or str(spec_of(record, kind))] for kind in ALL_KINDS}
    grids = _whole_grids(points, list(record["summary"].get("points", {}).values()))
    texts["protocol"] = sorted({str(_protocol_at(record, grid)) for grid in grids})
    words = ["dataeff", "run"]
    for kind, entries in texts.items():
        for text in entries:
            if text != DEFAULTS.get(kind):
                words += [f"-{kind[0]}", text]
    words += ["--repeats", str(repeats)]
    if record["seed"]:
        words += ["--seed", str(record["seed"])]
    return words


def _protocol_at(record: Record, points: _Points) -> Spec:
    """Return the record's protocol, set to run these points."""
    protocol = spec_of(record, "protocol")
    lists = {
        parameter: sorted({point[key] for point in points})
        for parameter, key in record["summary"].get("points", {}).items()
        if all(type(point.get(key)) is int for point in points)
    }
    return Spec(protocol.name, {**protocol.params, **lists})


def _whole_grids(points: _Points, keys: Sequence[str]) -> list[_Points]:
    """Split points into whole grids, since a protocol runs every combination of its lists."""
    grids = [[point] for point in points]
    for key in keys:
        joined: dict[object, _Points] = defaultdict(list)
        for grid in grids:
            other_values = [
                frozenset(repr(point.get(other)) for point in grid) for other in keys if other != key
            ]
            joined[tuple(other_values)] += grid
        grids = list(joined.values())
    return grids
