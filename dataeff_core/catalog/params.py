"""Checks typed parameters against an attrs class, and says how they go into an identity and a record."""

import enum
import functools
import inspect
import sys
import typing
from collections.abc import Sequence
from pathlib import Path, PurePath
from types import SimpleNamespace, UnionType
from typing import Any

import attrs
import cattrs
import numpy as np

from dataeff_core.base.digests import content_digest, fingerprint
from dataeff_core.base.errors import InputError, unknown
from dataeff_core.base.spec import Spec, literal
from dataeff_core.base.values import leaves, map_leaves, plain
from dataeff_core.contract.protocol import point_keys
from dataeff_core.contract.recipe import UsualRate


@attrs.define
class Settings:
    shown: dict[str, Any] = attrs.Factory(dict)
    """Every parameter, as JSON that tells nothing of the machine."""
    changed: dict[str, Any] = attrs.Factory(dict)
    """What the identity covers: the parameters that were set, and files by their content."""
    paths: list[str] = attrs.Factory(list)
    folders: dict[str, str] = attrs.Factory(dict)
    """A default folder may be one that the entry writes to, so a change there reruns and makes no new row."""

    @classmethod
    def of(cls, instance: object, spec: Spec, *, reads_files: bool) -> "Settings":
        entry: type = type(instance)
        settings, listed = cls(), point_keys(entry)
        for name, parameter in parameters(entry).items():
            value, typed = getattr(instance, parameter.attribute), spec.params.get(name, parameter.default)
            # JSON cannot hold an object, but the text that it was made from stands for it.
            settings.shown[name] = shown = plain(typed if any(map(_is_object, leaves(value))) else value)
            is_default = not parameter.required and shown == plain(parameter.default)
            is_set = (
                (name in spec.params or isinstance(parameter.default, UsualRate))
                and name not in listed
                and not is_default
            )
            if places := [Path(leaf) for leaf in leaves(value) if _is_location(leaf)]:
                settings.paths.append(name)
                settings.shown[name] = plain(map_leaves(_portable, spec.params.get(name, value)))
                if reads_files:
                    settings._identify(name, value, places, is_set)
            elif is_set:
                settings.changed[name] = shown
        return settings

    def _identify(self, name: str, value: Any, places: list[Path], is_set: bool) -> None:
        if is_set or all(place.is_file() for place in places):
            self.changed[name] = plain(map_leaves(_content, value))
        elif read := [p for p in places if p.exists() and not Path.cwd().is_relative_to(p.resolve())]:
            self.folders[name] = fingerprint(*map(content_digest, read))


def _is_object(value: Any) -> bool:
    if isinstance(value, enum.Enum | np.generic | np.ndarray | Path | bool | int | float | str | None):
        return False
    # A class or a function that can be imported is known by its name.
    return "<" in getattr(value, "__qualname__", "<") or inspect.ismethod(value)


def _is_location(value: Any) -> bool:
    return isinstance(value, Path) or (
        isinstance(value, str) and len(PurePath(value).parts) > 1 and PurePath(value).is_absolute()
    )


def _portable(value: Any) -> Any:
    """Shorten a path, so that a record tells nothing of the machine or its user."""
    if not isinstance(value, str | Path):
        return value
    path = PurePath(value)
    climbs_home = ".." in path.parts and Path.home().name in path.parts
    return path.name if path.is_absolute() or climbs_home or str(path).startswith("~") else path.as_posix()


def _content(value: Any) -> Any:
    if not _is_location(value):
        return value
    if not Path(value).exists():
        raise InputError(f"{value} does not exist.")
    return f"content:{content_digest(Path(value))}"


_UNIONS: tuple[Any, ...] = (typing.Union, UnionType)
_converter = cattrs.Converter(detailed_validation=False)


def _exactly(value: Any, wanted: type) -> Any:
    """Refuse what cattrs would coerce: 2.5 is not an int, and "no" is not True."""
    if type(value) is int and wanted is float:
        return float(value)
    if type(value) is not wanted and not (wanted is str and isinstance(value, str)):
        raise TypeError
    return value


def _sequence(value: Any, wanted: Any) -> Any:
    """Check a list. One value stands for a list of one."""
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
    """Return a field's type, or Any if its module does not import it, as with "torch.dtype"."""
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
            if "." in key:
                raise InputError(f"{spec.name}: {key.partition('.')[0]} takes a plain value, and no entry.")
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
    """Make a path that exists absolute, since workers may start in another folder."""
    if isinstance(value, Path):
        value = value.expanduser()
        return value.absolute() if value.exists() else value
    return value
