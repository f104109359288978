"""What a record must hold. Every read checks the types, so that reports can trust them."""

from typing import Any

from dataeff_core.base.digests import canonical, hash_json
from dataeff_core.store.record import KINDS, Record

_NUMBER, _NONE = (int, float), type(None)
_LARGEST = 1e100
_PLACE = {"point": (dict,), "seed": (int,), "repeat": (int,)}
_COUNTS = ("seed", "repeat", "n_train", "n_validation", "n_test", "seconds")
_ENTRY = {"name": (str,), "params": (dict,)}
_ERROR = dict.fromkeys(("kind", "message", "traceback"), (str,))
_RECORD: dict[str, Any] = {
    "id": (str,),
    "status": (str,),
    **dict.fromkeys(KINDS, _ENTRY),
    **_PLACE,
    "draw": (str, _NONE),
    **dict.fromkeys(("n_train", "n_validation", "n_test"), (int,)),
    "metrics": (dict,),
    "traces": (dict,),
    "seconds": _NUMBER,
    "error": (dict, _NONE),
    "pretrained": (bool, str),
    "summary": {
        "metric": (str,),
        "higher_is_better": (bool,),
        "axis": (str, _NONE),
        "trim": (int,),
        "shared_test": (bool,),
        "also": (list,),
        "points": (dict,),
    },
    "identity": {
        **{kind: {**_ENTRY, "package": (str,), "revision": (int, float, str)} for kind in KINDS},
        "fingerprint": (str,),
        **_PLACE,
    },
    "provenance": {"packages": (dict,), "sources": (dict,)},
}


def _mistyped(value: dict[str, Any], schema: dict[str, Any]) -> str | None:
    for key, wanted in schema.items():
        item = value.get(key, ...)
        if type(wanted) is tuple:
            if type(item) not in wanted:
                return f"{key} is missing" if item is ... else f"{key} must be {wanted[0].__name__}"
        elif type(item) is not dict:
            return f"{key} must be an object"
        elif problem := _mistyped(item, wanted):
            return f"{key}.{problem}"
    return None


def malformed(record: Any) -> str | None:
    """The first field that is wrong, and how."""
    if type(record) is not dict:
        return "it is not an object"
    if problem := _mistyped(record, _RECORD):
        return problem
    summary = record["summary"]
    if record["status"] == "failed":
        if problem := _mistyped(record, {"error": _ERROR}):
            return problem
    elif record["status"] != "ok":
        return "status must be 'ok' or 'failed'"
    elif summary["metric"] not in record["metrics"]:
        return f"metrics lacks the headline metric {summary['metric']!r}"
    for name, value in record["metrics"].items():
        if type(value) not in _NUMBER or abs(value) > _LARGEST:
            return f"metrics.{name} must be a finite number"
    for name, series in record["traces"].items():
        if type(series) is not list or any(type(value) not in _NUMBER for value in series):
            return f"traces.{name} must be a list of numbers"
    for key in _COUNTS:
        if record[key] < 0:
            return f"{key} must not be negative"
    if summary["trim"] < 0 or {*map(type, summary["also"]), *map(type, summary["points"].values())} - {str}:
        return "summary must have a trim of 0 or more, and names in also and points"
    for kind in KINDS:
        paths = record[kind].get("paths", [])
        if paths != [] and (
            type(paths) is not list or any(p not in list(record[kind]["params"]) for p in paths)
        ):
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
    for kind in KINDS:
        if record[kind]["name"] != identity[kind]["name"]:
            return f"{kind}.name differs from identity.{kind}.name"
        for key, value in identity[kind]["params"].items():
            if key not in record[kind].get("paths", ()) and record[kind]["params"].get(key, ...) != value:
                return f"{kind}.params.{key} differs from identity.{kind}.params.{key}"
    for name, value in record["metrics"].items():
        if is_fraction(name) and not 0 <= value <= 1:
            return f"metrics.{name} must lie between 0 and 1"
    if record["status"] == "ok" and (record["error"] or not record["draw"]):
        return "status is 'ok', so error must be null and draw must be set"
    return None


def is_fraction(metric: str) -> bool:
    """Whether the metric is a share of the test images, by its name."""
    return metric.endswith("accuracy") or metric in ("error", "validation_error")
