"""Unites registries by trial id."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dataeff_core import InputError, Record
from dataeff_core.base import hash_json, notices
from dataeff_core.contract import FRACTION, RATIO
from dataeff_core.store import METHOD_KINDS, Registry, describe, metric_of
from dataeff_registries.consistency import inconsistent
from dataeff_registries.name_collisions import told_apart

TOLERANCE = 0.01
"""A CPU and a GPU round differently, and training can turn that into a point of accuracy."""
_BETWEEN_PRECISIONS = 0.04
"""Added where features had different precisions: with few labels, rounding can move a whole cluster."""
_NATS_PER_SHARE = 10
"""What an answer that is confident and wrong adds to a log loss."""
_KEEPERS_FIELDS = {"contributor", "rerun"}


class Conflict(Exception):
    """Results for one trial disagree. Nothing was merged."""


def check_tolerance(tolerance: float) -> None:
    if not tolerance >= 0:
        raise InputError(f"--tolerance must be 0 or more, not {tolerance}.")


def disagreement(records: list[Record], tolerance: float) -> str | None:
    """Return how the finished results of one trial differ, if they do beyond the tolerance."""
    if len(records) < 2:
        return None
    if len({record["draw"] for record in records}) > 1:
        return "the samples drawn differ"
    for kind in (kind for kind in METHOD_KINDS if kind in records[0]):
        for key, value in records[0][kind]["params"].items():
            is_path = key in records[0][kind].get("paths", ())
            if not is_path and any(record[kind]["params"].get(key, value) != value for record in records):
                return f"the default of {key} differs, and the {kind}'s revision does not"
    if len({record["provenance"].get("precision", "float32") for record in records}) > 1:
        tolerance += _BETWEEN_PRECISIONS
    for metric in sorted({name for record in records for name in record["metrics"]}):
        values = [record["metrics"][metric] for record in records if metric in record["metrics"]]
        if difference_in(metric, records) > tolerance + 1e-12:
            return f"{metric} is {' against '.join(f'{value:#.4g}' for value in values)}"
    return None


def difference_in(metric: str, records: Sequence[Record]) -> float:
    """Return how far results of one trial differ in a metric, as if it were a share."""
    values = [record["metrics"][metric] for record in records if metric in record["metrics"]]
    spread = max(values) - min(values)
    return spread / _scale_of(metric, records[0], max(map(abs, values))) if spread else 0.0


def _scale_of(metric: str, record: Record, size: float) -> float:
    """Return the difference in a metric of this size that matters as much as all of an accuracy."""
    unit = metric_of(record["summary"], metric).unit
    if unit == "nats":
        return _NATS_PER_SHARE
    if unit in (FRACTION, RATIO, ""):
        return max(1, size)  # a wild R² is no more exact than its size
    # An error in the labels' unit is set against their standard deviation, which R² reveals.
    unexplained = min(1, max(1e-12, 1 - record["metrics"].get("r2", 0)))
    return size / math.sqrt(unexplained)


def flaws(records: Iterable[Record]) -> list[str]:
    found = ((record, inconsistent(record)) for record in records)
    return [f"record {record['id'][:12]} ({describe(record)}): {flaw}" for record, flaw in found if flaw]


def merge(
    target: Registry,
    files: Iterable[str | Path],
    tolerance: float = TOLERANCE,
    contributor: str | None = None,
) -> tuple[int, int, int]:
    """Merge the files, in any order, and return the numbers of records added, replaced and now held.

    The `contributor` is credited with the results that are new to the target.
    """
    if contributor is not None and not (contributor.strip() and contributor.isprintable()):
        raise InputError(f"--contributor must be a name on one line, not {contributor!r}.")
    check_tolerance(tolerance)
    incoming: dict[Path, list[Record]] = {}
    for source in map(Registry, files):
        if not source.exists():
            raise InputError(f"There is no registry {source.path}.")
        incoming[source.path] = _as_received(source, contributor)
        found = flaws(incoming[source.path])
        if found:
            raise InputError(f"{source.path} is refused, and nothing was merged: {found[0]}.")
    with target.editing(deep=False) as records:
        registries = told_apart([*incoming.values(), list(records.values())])
        before = {record["id"]: record for record in registries[-1]}
        versions: dict[str, list[tuple[Path, Record]]] = defaultdict(list)
        for path, held in zip([*incoming, target.path], registries, strict=True):
            for record in held:
                versions[record["id"]].append((path, record))
        _require_agreement(versions, tolerance)
        records.clear()
        for trial_id, found_in in sorted(versions.items()):
            candidates = [record for _, record in found_in]
            kept = before.get(trial_id)
            if kept and kept["status"] == "ok" and (contributor or kept.keys() & _KEEPERS_FIELDS):
                candidates = [kept]  # a copy of a result takes over neither its credit nor its rerun
            records[trial_id] = min(candidates, key=_preference) if len(candidates) > 1 else candidates[0]
        replaced = sum(records[trial_id] != record for trial_id, record in before.items())
        return len(records) - len(before), replaced, len(records)


def _require_agreement(versions: Mapping[str, Sequence[tuple[Path, Record]]], tolerance: float) -> None:
    conflicts = []
    for trial_id, found_in in sorted(versions.items()):
        finished = [(path, record) for path, record in found_in if record["status"] == "ok"]
        results = [record for _, record in finished]
        difference = disagreement(results, tolerance)
        if difference:
            where = ", ".join(str(path) for path, _ in finished)
            conflicts.append(f"{trial_id[:12]} ({describe(results[0])}): {difference} in {where}")
    if conflicts:
        heading = f"Nothing was merged: {len(conflicts)} results conflict by more than {tolerance:g}."
        raise Conflict("\n  ".join([heading, *conflicts]))


def _as_received(source: Registry, contributor: str | None) -> list[Record]:
    records = list(source.snapshot().values())
    if any(record.keys() & _KEEPERS_FIELDS for record in records):
        notices.warning("What %s says of contributors and reruns is not taken over.", source.path)
    for record in records:
        record.pop("rerun", None)
        record.pop("contributor", None)
        if contributor:
            record["contributor"] = contributor.strip()
    return records


def _preference(record: Record) -> tuple[bool, bool, str, str]:
    """Return a key that puts a result first, then one with blocks, then the earlier. No score counts."""
    return (
        record["status"] != "ok",
        "sampling" not in record,
        str(record["provenance"].get("date")),
        hash_json(record),
    )
