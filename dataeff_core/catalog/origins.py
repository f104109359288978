"""Where an entry's code comes from, and a digest that changes when that code does."""

import functools
import hashlib
import inspect
import linecache
import sys
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.digests import fingerprint


@attrs.frozen
class PluginFile:
    """A `--plugin` file. Its text travels with each trial, so workers run exactly what was planned."""

    path: Path
    source: str

    @property
    def digest(self) -> str:
        return fingerprint(self.source)

    def load(self) -> types.ModuleType:
        name = f"dataeff_file_{fingerprint(self.path.stem, self.source)}"
        if name not in sys.modules:
            if str(self.path.parent) not in sys.path:
                sys.path.append(str(self.path.parent))  # so that it can import its neighbours
            filename = str(self.path)
            linecache.cache[filename] = (len(self.source), None, self.source.splitlines(True), filename)
            module = sys.modules[name] = types.ModuleType(name)
            module.__file__ = filename
            try:
                exec(compile(self.source, filename, "exec"), module.__dict__)
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]


@attrs.frozen
class Origin:
    """An installed package (it has a `version`), a plugin file, or a class from a script."""

    package: str
    version: str | None = None
    file: PluginFile | None = None
    script_digest: str | None = None

    @property
    def installed(self) -> bool:
        return self.version is not None

    @property
    def digest(self) -> str:
        return self.file.digest if self.file else self.script_digest or package_digest(self.package)


@functools.cache
def package_digest(package: str) -> str:
    module = __import__(package)
    folders = [Path(folder) for folder in getattr(module, "__path__", ())]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"), key=Path.as_posix)]
    digest = hashlib.sha256()
    for file in files or [Path(inspect.getfile(module))]:
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def class_digest(cls: type) -> str:
    """A digest of a class from a script or a notebook, which may have no file, and of all it refers to."""
    return fingerprint(*_describe(cls, {"__main__", cls.__module__}, {}))


def _describe(value: Any, own: set[str], seen: dict[int, Any]) -> Iterator[Any]:
    """Walk code and values. Library functions and classes count by name alone."""
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        yield repr(value)
    elif id(value) in seen:
        yield "seen"
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield value
    else:
        seen[id(value)] = value  # holding it keeps the id from being reused
        yield str(getattr(value, "__name__", type(value).__name__))
        for part in _parts(value, own):
            yield from _describe(part, own, seen)


def _parts(value: Any, own: set[str]) -> list[Any]:
    match value:
        case types.ModuleType():
            return []
        case type() | types.FunctionType() if value.__module__ not in own:
            return []
        case type():
            members = [item for item in vars(value).items() if _shapes_behaviour(*item)]
            fields = (
                [(f.name, f.default, f.converter) for f in attrs.fields(value)] if attrs.has(value) else []
            )
            return [value.__bases__, members, fields]
        case types.FunctionType():
            used = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, used, cells]
        case types.CodeType():
            return [value.co_code, value.co_consts, value.co_names]
        case staticmethod() | classmethod() | types.MethodType():
            return [value.__func__]
        case property():
            return [value.fget]
        case functools.cached_property():
            return [value.func]
        case functools.partial():
            return [value.func, value.args, value.keywords]
        case dict():
            return list(value.items())
        case list() | tuple():
            return list(value)
        case set() | frozenset():
            return sorted(value, key=repr)
    if hasattr(value, "__wrapped__"):  # such as a function under functools.cache
        return [value.__wrapped__]
    if hasattr(value, "detach"):
        return [value.detach().cpu().numpy()]
    try:  # the state that pickle would save, such as what an estimator has fitted
        reduced = value.__reduce_ex__(2)
    except Exception:
        return [type(value)]
    parts = [reduced] if isinstance(reduced, str) else reduced[1:]
    return [type(value), *(list(part) if isinstance(part, Iterator) else part for part in parts)]


def _shapes_behaviour(name: str, member: object) -> bool:
    if name in ("__hash__", "__repr__"):  # generated ones differ from process to process
        return False
    return isinstance(member, types.FunctionType) or not name.startswith(("__", "_abc_"))


def _names(code: types.CodeType) -> list[str]:
    inner = [name for const in code.co_consts if isinstance(const, types.CodeType) for name in _names(const)]
    return [*code.co_names, *inner]
