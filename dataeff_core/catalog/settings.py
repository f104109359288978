"""How an entry's parameter values go into a trial's identity and its record."""

import enum
import inspect
from pathlib import Path, PurePath
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.digests import content_digest, fingerprint
from dataeff_core.base.errors import InputError
from dataeff_core.base.spec import Spec
from dataeff_core.base.values import leaves, map_leaves, plain
from dataeff_core.catalog.params import parameters
from dataeff_core.contract.protocol import point_keys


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
            is_set = name in spec.params and name not in listed and not is_default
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
    """Records hold nothing that tells of the machine or its user."""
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
