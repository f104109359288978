"""Finds records that are well-formed, and contradict their id or themselves."""

from typing import Literal

from dataeff_core import Record
from dataeff_core.base import canonical, hash_json
from dataeff_core.contract import FRACTION
from dataeff_core.store import kinds_in, metric_of

_PLACE: tuple[Literal["point", "seed", "repeat"], ...] = ("point", "seed", "repeat")


def inconsistent(record: Record) -> str | None:
    """Return where a record contradicts its id or itself, if it does."""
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
