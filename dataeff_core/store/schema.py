"""Checks a record against its type. Every read does, so that reports can trust it."""

from typing import Any, Literal, cast

from dataeff_core.base.digests import canonical, hash_json
from dataeff_core.contract.metrics import FRACTION
from dataeff_core.store.checker import checker
from dataeff_core.store.reading import metric_of
from dataeff_core.store.record import Record, kinds_in

_LARGEST = 1e100
_COUNTS: tuple[Literal["seed", "repeat", "n_train", "n_validation", "n_test", "seconds"], ...] = (
    "seed",
    "repeat",
    "n_train",
    "n_validation",
    "n_test",
    "seconds",
)
_PLACE: tuple[Literal["point", "seed", "repeat"], ...] = ("point", "seed", "repeat")
_is_mistyped = checker(Record)


def malformed(record: Any) -> str | None:
    """The first field that is wrong, and how."""
    if type(record) is not dict:
        return "it is not an object"
    return _is_mistyped(record)[1:] or _out_of_range(cast(Record, record))


def _out_of_range(record: Record) -> str | None:
    summary = record["summary"]
    if record["status"] == "failed" and not record["error"]:
        return "error must be an object"
    if record["status"] == "ok" and summary["metric"] not in record["metrics"]:
        return f"metrics lacks the headline metric {summary['metric']!r}"
    for name, value in record["metrics"].items():
        if abs(value) > _LARGEST:
            return f"metrics.{name} must be a finite number"
    for key in _COUNTS:
        if record[key] < 0:
            return f"{key} must not be negative"
    if ("selector" in record) != ("selector" in record["identity"]):
        return "selector must stand in both the record and its identity"
    if summary["trim"] < 0:
        return "summary.trim must not be negative"
    if "sampling" in record and not (
        record["sampling"]["items"] >= 0 and 0 <= record["sampling"]["share"] <= 1
    ):
        return "sampling must have 0 or more items, and a share from 0 to 1"
    for kind in kinds_in(record):
        if "paths" in record[kind] and not record[kind]["params"].keys() >= set(record[kind]["paths"]):
            return f"{kind}.paths must list parameters"
    return None


def inconsistent(record: Record) -> str | None:
    """Where a well-formed record contradicts its id or itself. Slower, so only `verify` and `merge` ask."""
    identity = record["identity"]
    if hash_json(identity) != record["id"]:
        return "id is not the hash of identity"
    for key in _PLACE:
        if canonical(record[key]) != canonical(identity[key]):
            return f"{key} differs from identity.{key}"
    for kind in kinds_in(record):
        if record[kind]["name"] != identity[kind]["name"]:
            return f"{kind}.name differs from identity.{kind}.name"
        for name, value in identity[kind]["params"].items():
            if name not in record[kind].get("paths", ()) and record[kind]["params"].get(name, ...) != value:
                return f"{kind}.params.{name} differs from identity.{kind}.params.{name}"
    for name, value in record["metrics"].items():
        if metric_of(record["summary"], name).unit == FRACTION and not 0 <= value <= 1:
            return f"metrics.{name} must lie between 0 and 1"
    if record["status"] == "ok" and (record["error"] or not record["draw"]):
        return "status is 'ok', so error must be null and draw must be set"
    return None
