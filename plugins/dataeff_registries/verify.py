"""Retrains a sample of records, to see whether their results hold."""

import datetime
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing

import attrs

from dataeff_core import InputError, Record
from dataeff_core.catalog import Catalog
from dataeff_core.execution import RunOptions, start_engine, trial_of
from dataeff_core.store import Registry
from dataeff_registries.merge import disagreement


@attrs.frozen
class Verdict:
    record: Record
    status: str
    """"same", "differs" or "unverified"."""
    detail: str


def _sample(records: Iterable[Record], count: int, seed: int | None) -> Iterator[Record]:
    """Draw finished trials of each contributor, so that a small file is checked as often as a large one."""
    by_contributor = defaultdict(list)
    for record in sorted(records, key=lambda record: record["id"]):
        if record["status"] == "ok":
            by_contributor[record.get("contributor")].append(record)
    generator = random.Random(seed)
    for finished in by_contributor.values():
        yield from generator.sample(finished, min(count, len(finished)))


def rerun_sample(
    catalog: Catalog,
    records: Sequence[Record],
    count: int,
    seed: int | None,
    tolerance: float,
    options: RunOptions,
    given: Mapping[str, str],
) -> Iterator[Verdict]:
    trials = {}
    for record in _sample(records, count, seed):
        try:
            trials[trial_of(catalog, record, given)] = record
        except InputError as error:
            yield Verdict(record, "unverified", str(error).partition(" Choose from")[0])
    if not trials:
        return
    with closing(start_engine(list(trials), options)) as results:
        for trial, outcome in results:
            record = trials[trial]
            if outcome.error:
                yield Verdict(record, "differs", f"it now fails: {outcome.error['message']}")
            elif how := disagreement([record, trial.record(outcome)], tolerance):
                yield Verdict(record, "differs", f"{how} (recorded, rerun)")
            else:
                gap = max(
                    (
                        abs(value - record["metrics"].get(name, value))
                        for name, value in outcome.metrics.items()
                    )
                )
                yield Verdict(record, "same", f"largest difference {gap:.4f}")


def note_verdicts(registry: Registry, verdicts: Iterable[Verdict]) -> int:
    """Write the verdicts into those of the registry's records that are still as they were rerun."""
    today, count = datetime.datetime.now(datetime.UTC).date().isoformat(), 0
    with registry.editing(deep=False) as records:
        for verdict in verdicts:
            if verdict.status != "unverified" and records.get(verdict.record["id"]) == verdict.record:
                is_same = verdict.status == "same"
                records[verdict.record["id"]]["rerun"] = {
                    "status": "same" if is_same else "differs",
                    "date": today,
                }
                count += 1
    return count
