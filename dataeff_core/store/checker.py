"""Compiles a JSON type's annotations into a quick check: a large registry has millions of fields."""

import types
import typing
from collections.abc import Callable
from typing import Any, Literal

Checker = Callable[[Any], str]
"""Gives the path to what is wrong, as in ".summary.trim is missing", or nothing."""


def checker(hint: Any) -> Checker:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if typing.is_typeddict(hint):
        return _of_fields(hint)
    if origin is Literal:
        return lambda value: "" if value in arguments else f" must be {' or '.join(map(repr, arguments))}"
    if allowed := _plain_types(hint):
        return lambda value: "" if type(value) in allowed else f" must be {allowed[0].__name__}"
    if origin in (dict, list):
        return _of_items(origin, checker(arguments[-1]))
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


def _of_items(container: Any, check: Checker) -> Checker:
    def check_items(value: Any) -> str:
        if not isinstance(value, container):
            return f" must be {container.__name__}"
        for key, item in value.items() if container is dict else enumerate(value):
            if problem := check(item):
                return f".{key}{problem}"
        return ""

    return check_items


def _of_fields(shape: Any) -> Checker:
    hints, optional = typing.get_type_hints(shape), shape.__optional_keys__
    fields = [(key, _plain_types(hint), checker(hint)) for key, hint in hints.items()]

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
