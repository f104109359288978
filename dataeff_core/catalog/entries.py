"""A registered entry, and a choice: that entry with its parameters set."""

import inspect
from pathlib import Path, PurePath
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import InputError
from dataeff_core.base.spec import Spec
from dataeff_core.catalog.origins import Origin
from dataeff_core.catalog.params import instantiate, parameters, plain
from dataeff_core.contract.protocol import Summary, point_keys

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
        _check_declarations(spec.name, instance)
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
                # A dataset's fingerprint covers its files.
                if self.kind != "dataset" and (is_set or Path(value).is_file()):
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


def _check_declarations(name: str, instance: object) -> None:
    """What goes into records is checked before a trial trains."""
    for attribute, types, wanted in (
        ("revision", (int, float, str), "a number"),
        ("pretrained", (bool, str, type(None)), "True, False or text that names the pre-training"),
        ("summary", (Summary,) if hasattr(instance, "run") else (object,), "a dataeff_core.Summary"),
    ):
        if hasattr(instance, attribute) and not isinstance(value := getattr(instance, attribute), types):
            raise InputError(f"{name}: its {attribute} must be {wanted}, not {value!r}.")


def declared_layers(instance: object) -> tuple[str, ...]:
    """The layers that it names. A parameter `layers` may also be a depth or widths, which name none."""
    layers = getattr(instance, "layers", ())
    names = layers if isinstance(layers, list | tuple) else [layers]
    return tuple(name for name in names if isinstance(name, str))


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
    inherited = {f.name for f in attrs.fields(cls) if f.inherited or "__attrs_attrs__" not in vars(cls)}
    annotated = {name for name, hint in inspect.get_annotations(cls).items() if "ClassVar" not in str(hint)}
    overridden = {
        name for name in inherited & vars(cls).keys() if not inspect.ismemberdescriptor(vars(cls)[name])
    }
    if ignored := overridden | (set() if "__attrs_attrs__" in vars(cls) else annotated):
        return f"{min(ignored)} would be ignored; annotate it, and decorate the class with @attrs.frozen"
    try:
        parameters(cls)
    except Exception as error:
        return f"its parameters cannot be read ({error})"
    return None
