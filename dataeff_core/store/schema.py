"""Checks a record against its type. Every read does, so that reports can trust it."""

import types
import typing
from collections.abc import Callable, Container
from typing import Any, Literal, cast

from dataeff_core.store.layout import OWN_FIELDS
from dataeff_core.store.record import Record, kinds_in

Checker = Callable[[Any], str]
"""Gives the path to what is wrong, as in ".summary.trim is missing", or nothing."""


def checker(hint: Any) -> Checker:
    """Compile a JSON type's annotations into a quick check: a large registry has millions of fields."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if typing.is_typeddict(hint):
        return _of_fields(hint)
    if origin is Literal:
        return lambda value: "" if value in arguments else f" must be {' or '.join(map(repr, arguments))}"
    if allowed := _plain_types(hint):
        return lambda value: "" if type(value) in allowed else f" must be {allowed[0].__name__}"
    if origin in (dict, list):
        return _of_items(origin, arguments[-1])
    check = checker(arguments[0])  # what is left is `something | None`
    return lambda value: "" if value is None else check(value)


def _plain_types(hint: Any) -> tuple[type, ...]:
    """The types that suffice to tell, or none where the content matters."""
    if hint == dict[str, Any]:
        return (dict,)
    members = typing.get_args(hint) if typing.get_origin(hint) in (types.UnionType, typing.Union) else [hint]
    if not all(member in (str, int, float, bool, type(None)) for member in members):
        return ()
    return (*members, int) if float in members else tuple(members)


def _of_items(container: Any, hint: Any) -> Checker:
    check = checker(hint)
    plain_types = set(_plain_types(hint))

    def check_items(value: Any) -> str:
        if not isinstance(value, container):
            return f" must be {container.__name__}"
        if plain_types.issuperset(map(type, value.values() if container is dict else value)):
            return ""
        for key, item in value.items() if container is dict else enumerate(value):
            if problem := check(item):
                return f".{key}{problem}"
        return ""

    return check_items


def _of_fields(shape: Any, only: Container[str] | None = None) -> Checker:
    hints, optional = typing.get_type_hints(shape), shape.__optional_keys__
    fields = [
        (key, _plain_types(hint), checker(hint)) for key, hint in hints.items() if not only or key in only
    ]

    def check_fields(value: Any) -> str:
        if type(value) is not dict:
            return " must be an object"
        for key, plain_types, check in fields:
            item = value.get(key, ...)
            if type(item) in plain_types or (item is ... and key in optional):
                continue
            if problem := " is missing" if item is ... else check(item):
                return f".{key}{problem}"
        return ""

    return check_fields


_LARGEST = 1e100
_COUNTS: tuple[Literal["seed", "repeat", "n_train", "n_validation", "n_test", "seconds"], ...] = (
    "seed",
    "repeat",
    "n_train",
    "n_validation",
    "n_test",
    "seconds",
)
_check_all = checker(Record)
_check_own_fields = _of_fields(Record, only=OWN_FIELDS)


def malformed(record: Any, *, shared_are_sound: bool = False) -> str | None:
    """Return the first field that is wrong, and how. What records share need be checked only once."""
    if type(record) is not dict:
        return "it is not an object"
    check = _check_own_fields if shared_are_sound else _check_all
    return check(record)[1:] or _out_of_range(cast(Record, record))


def _out_of_range(record: Record) -> str | None:
    summary = record["summary"]
    if record["status"] == "failed" and not record["error"]:
        return "error must be an object"
    if record["status"] == "ok" and summary["metric"] not in record["metrics"]:
        return f"metrics lacks the headline metric {summary['metric']!r}"
    for name, value in record["metrics"].items():
        if not isinstance(name, str) or abs(value) > _LARGEST:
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
