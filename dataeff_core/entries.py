"""A registered entry, and a choice: that entry with its parameters set."""

import inspect
from pathlib import Path, PurePath
from typing import Any

import attrs
import numpy as np

from dataeff_core.digests import fingerprint
from dataeff_core.errors import InputError
from dataeff_core.origins import Origin
from dataeff_core.params import instantiate, parameters, plain
from dataeff_core.protocol import point_keys
from dataeff_core.spec import Spec

REQUIRED_METHOD = {"dataset": "load", "learner": "fit", "regularizer": "start", "protocol": "run"}


@attrs.frozen
class NoRegularizer:
    """Train without a regularizer."""


@attrs.frozen
class Entry:
    kind: str
    name: str
    cls: type
    origin: Origin

    @property
    def summary(self) -> str:
        return " ".join(inspect.cleandoc(self.cls.__doc__ or "").split("\n\n")[0].split())

    def choose(self, spec: Spec) -> "Choice":
        instance = instantiate(self.cls, spec)
        listed = point_keys(self.cls)
        resolved, changed, paths = {}, {}, []
        for name, parameter in parameters(self.cls).items():
            value = getattr(instance, parameter.attribute)
            resolved[name] = plain(value)
            is_default = not parameter.required and resolved[name] == plain(parameter.default)
            is_set = name in spec.params and name not in listed and not is_default
            if _is_location(value):
                paths.append(name)
                resolved[name] = _portable(PurePath(spec.params.get(name, value)))
                if is_set and self.kind != "dataset":  # a dataset's fingerprint covers its files
                    changed[name] = f"content:{_content_digest(Path(value))}"
            elif is_set:
                changed[name] = resolved[name]
        identity = {
            "name": self.name,
            "package": self.origin.package,
            "revision": plain(getattr(instance, "revision", 1)),
            "params": changed,
        }
        stored = {"name": self.name, "params": resolved} | ({"paths": paths} if paths else {})
        return Choice(self, instance, identity, stored)


@attrs.frozen(eq=False)
class Choice:
    """`identity` is what a trial's id covers; `stored` is what its record shows."""

    entry: Entry
    instance: Any
    identity: dict[str, Any]
    stored: dict[str, Any]

    def __str__(self) -> str:
        shown = [*self.identity["params"], *self.stored.get("paths", ())]
        return str(Spec(self.entry.name, {key: self.stored["params"][key] for key in shown}))


def _is_location(value: Any) -> bool:
    return isinstance(value, Path) or (
        isinstance(value, str) and len(PurePath(value).parts) > 1 and PurePath(value).is_absolute()
    )


def _portable(path: PurePath) -> str:
    """Records hold nothing that tells of the machine or its user."""
    private = path.is_absolute() or ".." in path.parts or str(path).startswith("~")
    return path.name if private else path.as_posix()


def _content_digest(path: Path) -> str:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    return fingerprint(*(fingerprint(np.fromfile(file, np.uint8)) for file in files))


def defect(kind: str, name: object, cls: object) -> str | None:
    """Why this cannot be registered, if it cannot."""
    if not isinstance(name, str) or not name or name != name.strip():
        return "its name must be text, without spaces around it"
    if not (isinstance(cls, type) and attrs.has(cls)):
        return "it must be an attrs class (@attrs.frozen): the class itself, not an instance"
    if not callable(getattr(cls, REQUIRED_METHOD[kind], None)):
        return f"it has no {REQUIRED_METHOD[kind]}() method"
    try:
        parameters(cls)
    except Exception as error:
        return f"its parameters cannot be read ({error})"
    return None
