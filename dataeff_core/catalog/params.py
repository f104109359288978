"""Checks typed parameters against an attrs class."""

import functools
import inspect
import sys
import typing
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace, UnionType
from typing import Any

import attrs
import cattrs

from dataeff_core.base.errors import InputError, unknown
from dataeff_core.base.spec import Spec, literal
from dataeff_core.base.values import map_leaves

_UNIONS: tuple[Any, ...] = (typing.Union, UnionType)
_converter = cattrs.Converter(detailed_validation=False)


def _exactly(value: Any, wanted: type) -> Any:
    """Refuse what cattrs would coerce: 2.5 is not an int, and "no" is not True."""
    if type(value) is int and wanted is float:
        return float(value)
    if type(value) is not wanted:
        raise TypeError
    return value


def _sequence(value: Any, wanted: Any) -> Any:
    """One value stands for a list of one."""
    items = value if isinstance(value, list | tuple) else [value]
    container = list if typing.get_origin(wanted) is list else tuple
    return container(_converter.structure(item, typing.get_args(wanted)[0]) for item in items)


def _is_sequence(hint: Any) -> bool:
    origin, args = typing.get_origin(hint), typing.get_args(hint)
    return bool(args) and (origin in (list, Sequence) or (origin is tuple and args[-1] is ...))


def _first_that_fits(value: Any, union: Any) -> Any:
    members = typing.get_args(union)
    if type(value) in members:
        return value
    for member in members:
        try:
            return _converter.structure(value, member)
        except (TypeError, ValueError, cattrs.BaseValidationError):
            continue
    raise TypeError


for _plain_type in (int, float, bool, str, type(None)):
    _converter.register_structure_hook(_plain_type, _exactly)
_converter.register_structure_hook_func(_is_sequence, _sequence)
_converter.register_structure_hook_func(lambda hint: typing.get_origin(hint) in _UNIONS, _first_that_fits)


@attrs.frozen
class Parameter:
    name: str
    attribute: str
    hint: Any
    default: Any

    @property
    def required(self) -> bool:
        return self.default is attrs.NOTHING

    @property
    def type_name(self) -> str:
        return inspect.formatannotation(self.hint).replace("pathlib.", "").replace("_local.", "")


def _hint(cls: type, field: "attrs.Attribute[Any]") -> Any:
    """A type that the module does not import, such as "torch.dtype", goes unchecked."""
    owner = next((base for base in cls.__mro__ if field.name in inspect.get_annotations(base)), cls)
    holder = SimpleNamespace(__annotations__={"value": field.type or Any})
    try:
        return typing.get_type_hints(holder, getattr(sys.modules.get(owner.__module__), "__dict__", {}))[
            "value"
        ]
    except NameError:
        return Any


@functools.cache
def parameters(cls: type) -> dict[str, Parameter]:
    found = {}
    for field in attrs.fields(cls):
        default = field.default
        if isinstance(default, attrs.Factory):  # type: ignore[arg-type]
            default = None if default.takes_self else default.factory()
        if field.init:
            hint = _hint(cls, field)
            found[field.alias] = Parameter(field.alias, field.name, hint, default)
    return found


def instantiate(cls: type, spec: Spec) -> Any:
    known = parameters(cls)
    values = {}
    for key, value in spec.params.items():
        if key not in known:
            raise unknown(f"parameter of {spec.name}:", key, known)
        try:
            values[key] = map_leaves(_located, _converter.structure(value, known[key].hint))
        except Exception:
            raise InputError(
                f"{spec.name}: {key} must be {known[key].type_name}, not {literal(value)}."
            ) from None
    if missing := [name for name, parameter in known.items() if parameter.required and name not in values]:
        raise InputError(f"{spec.name} needs a value for {missing[0]}: {spec.name}({missing[0]}=...).")
    try:
        return cls(**values)
    except Exception as error:
        raise InputError(f"{spec.name}: {error.args[0] if error.args else repr(error)}") from None


def _located(value: Any) -> Any:
    """Workers may start in another folder, so a path that exists here is made absolute."""
    if isinstance(value, Path):
        value = value.expanduser()
        return value.absolute() if value.exists() else value
    return value
