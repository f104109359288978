"""Retrains a sample of records, to see whether their results hold."""

import datetime
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Literal

import attrs

from dataeff_core import InputError, Record
from dataeff_core.catalog import Catalog
from dataeff_core.execution import RunOptions, start_engine
from dataeff_core.store import Registry
from dataeff_registries.merge import difference_in, disagreement
from dataeff_registries.replay import trial_of


@attrs.frozen
class RerunResult:
    """What came of training a record's trial again."""

    record: Record
    status: Literal["same", "differs", "unverified"]
    detail: str


def sample_of(records: Iterable[Record], *, count: int, seed: int | None) -> Iterator[Record]:
    """Draw finished trials of each contributor, so that a small file is checked as often as a large one."""
    by_contributor = defaultdict(list)
    for record in sorted(records, key=lambda record: record["id"]):
        if record["status"] == "ok":
            by_contributor[record.get("contributor")].append(record)
    generator = random.Random(seed)
    for finished in by_contributor.values():
        yield from generator.sample(finished, min(count, len(finished)))


def rerun_trials(
    catalog: Catalog,
    records: Iterable[Record],
    *,
    tolerance: float,
    options: RunOptions,
    given: Mapping[str, str],
) -> Iterator[RerunResult]:
    """Train the records' trials again. The parameters of `given` entries replace theirs, such as a path."""
    trials = {}
    for record in records:
        try:
            trials[trial_of(catalog, record, given)] = record
        except InputError as error:
            yield RerunResult(record, "unverified", str(error).partition(" Choose from")[0])
    if not trials:
        return
    with closing(start_engine(list(trials), options)) as results:
        for trial, outcome in results:
            yield _compared(trials[trial], trial.record(outcome), tolerance)


def _compared(record: Record, again: Record, tolerance: float) -> RerunResult:
    if again["error"]:
        return RerunResult(record, "differs", f"it now fails: {again['error']['message']}")
    difference = disagreement([record, again], tolerance)
    if difference:
        return RerunResult(record, "differs", f"{difference} (recorded, rerun)")
    largest = max(difference_in(metric, [record, again]) for metric in again["metrics"])
    return RerunResult(record, "same", f"largest difference {largest:.4f}")


def note_reruns(registry: Registry, reruns: Iterable[RerunResult]) -> int:
    """Write the results into the registry's records that are still as they were rerun, and count those."""
    today = datetime.datetime.now(datetime.UTC).date().isoformat()
    count = 0
    with registry.editing(deep=False) as records:
        for rerun in reruns:
            if rerun.status != "unverified" and records.get(rerun.record["id"]) == rerun.record:
                records[rerun.record["id"]]["rerun"] = {"status": rerun.status, "date": today}
                count += 1
    return count
