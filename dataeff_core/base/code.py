"""Digests that change when code does: of an installed package, or of a class and all that it refers to."""

import dis
import functools
import hashlib
import importlib.util
import os
import sys
import types
import weakref
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.digests import content_digest, fingerprint
from dataeff_core.base.local_modules import COMPUTED_IMPORTS, LocalModule, find_local_modules, is_library
from dataeff_core.base.values import leaves

_SIMPLE = (type(None), str, bytes, int, float, complex, np.generic)
_UNCHANGING = (
    Path,
    tuple,
    types.CodeType,
    types.ModuleType,
    classmethod,
    property,
    functools.cached_property,
)
_WRITING = {"write_text", "write_bytes", "touch", "save", "savez", "dump", "to_csv"}
_METHODS = (
    types.FunctionType,
    staticmethod,
    classmethod,
    functools.partialmethod,
    functools.singledispatchmethod,
)


planned_code: MutableMapping[type, tuple[str, str]] = weakref.WeakKeyDictionary()
"""The name and the digest that a learner's class had at planning, before it could change its own state."""


@functools.cache
def package_digest(package: str) -> str:
    """Return a digest of a package's Python files."""
    spec = importlib.util.find_spec(package)
    if spec is None:
        raise ModuleNotFoundError(f"No module named {package!r}")
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    files = [file for folder in folders for file in sorted(folder.rglob("*.py"), key=Path.as_posix)]
    digest = hashlib.sha256()
    for file in files or [Path(str(spec.origin))]:
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


@attrs.frozen
class Code:
    """A digest of code and values; the user's own modules and files that it uses; and what escaped it."""

    digest: str
    modules: tuple[LocalModule, ...]
    file_digests: tuple[str, ...]
    doubts: tuple[str, ...]


def code_of(value: Any, *, with_state: bool = True) -> Code:
    """Digest a class or function from a script or a notebook, which may have no file."""
    walk = _Walk({"__main__", value.__module__}, with_state)
    try:
        digest = walk.digest(value)
    except RecursionError:
        digest = value.__qualname__
        walk.doubts.add(f"the deeply nested values that {digest} uses")
    modules = find_local_modules(walk.imports)
    files = [found for module in modules for found in files_named_in(module)[0]]
    digest = fingerprint(digest, *(module.source for module in modules), *files)
    return Code(digest, modules, tuple(walk.file_digests), tuple(sorted(walk.doubts)))


def files_named_in(module: LocalModule) -> tuple[list[str], list[str]]:
    """Return digests of the files that a module names by a Path, and what of those cannot be watched."""
    with suppress(SyntaxError, ValueError):  # importing it will say so
        return _files_named_in(
            compile(module.source, module.path.name, "exec"), module.path.name, module.path.parent
        )
    return [], []


def _files_named_in(code: types.CodeType, where: str, *folders: Path) -> tuple[list[str], list[str]]:
    """Digest the files that texts name in code that makes a Path, unless that code also writes."""
    codes = _codes_in(code)
    names = {name for each in codes for name in each.co_names}
    texts = {text for each in codes for text in each.co_consts if isinstance(text, str)}
    if "Path" not in names:
        return [], []
    places = [folder / text for text in sorted(texts) for folder in (Path(), *folders)]
    files = [path for path in places if os.path.isfile(path) and path.suffix not in (".log", ".py")]
    if names & _WRITING or texts & {"w", "wb", "a", "ab"}:
        return [], [f"{path.name}, which {where} may also write," for path in files]
    return list(map(content_digest, files)), [] if files else [
        f"the files that {where} finds by a computed Path"
    ]


def value_digest(value: Any) -> str:
    return _Walk({"__main__"}, with_state=True).digest(value)


def class_digest(cls: type) -> str:
    return code_of(cls).digest


@functools.cache
def mentions(cls: type, name: str) -> bool:
    """Return whether a name occurs in a class's methods, or in what they use of their own modules."""
    reached: list[Any] = list(cls.__mro__[:-1])
    for value in reached:  # it grows
        found: list[Any] = []
        if isinstance(value, type):
            found = [member for member in vars(value).values() if isinstance(member, types.FunctionType)]
        elif isinstance(value, types.FunctionType):
            names = {word for code in _codes_in(value.__code__) for word in (*code.co_names, *code.co_consts)}
            if name in names:
                return True
            used = (value.__globals__.get(word) for word in names)
            found = [each for each in used if getattr(each, "__module__", None) == value.__module__]
        reached += [each for each in found if not any(each is known for known in reached)]
    return False


def _codes_in(code: types.CodeType) -> list[types.CodeType]:
    """Return this code, and that of the functions nested in it."""
    codes = [code]
    for each in codes:  # it grows
        codes += [inner for inner in each.co_consts if isinstance(inner, types.CodeType)]
    return codes


def function_digest(function: Callable[..., Any]) -> str:
    """Digest the package that a function is installed with, or else the code that it refers to."""
    while isinstance(function, functools.partial):
        function = function.func
    package = (function.__module__ or "builtins").partition(".")[0]
    if package in sys.stdlib_module_names:
        return package
    if package != "__main__" and is_library(package):
        return package_digest(package)
    return code_of(function, with_state=False).digest


@attrs.define
class _Walk:
    """Code of the `own` modules counts by its instructions, and other code by its name and its module."""

    own: set[str]
    with_state: bool
    imports: set[str] = attrs.Factory(set)
    file_digests: list[str] = attrs.Factory(list)
    doubts: set[str] = attrs.Factory(set)
    _seen: dict[int, tuple[str, Any]] = attrs.Factory(dict)
    _depth: int = 0

    def digest(self, value: Any) -> str:
        if isinstance(value, _SIMPLE):
            return repr(value)
        if id(value) not in self._seen:
            self._depth += 1
            self._seen[id(value)] = f"cycle {self._depth}", value  # holding it keeps the id from being reused
            if self.with_state and type(value) is np.ndarray and not value.dtype.hasobject:
                digest = fingerprint(value)
            else:
                name = str(getattr(value, "__name__", type(value).__name__))
                digest = fingerprint(name, *map(self.digest, self._parts(value)))
            self._seen[id(value)] = digest, value
            self._depth -= 1
        return self._seen[id(value)][0]

    def _parts(self, value: Any) -> list[Any]:
        if not (self.with_state or callable(value) or isinstance(value, _UNCHANGING)):
            return [type(value), *(leaf for leaf in leaves(value) if isinstance(leaf, Path))]
        if type(value) in (dict, types.MappingProxyType):
            return list(value.items())
        if type(value) in (list, tuple):
            return list(value)
        match value:
            case types.ModuleType():
                self.imports.add(value.__name__)
                return []
            case type():
                return self._of_class(value)
            case types.FunctionType():
                return self._of_function(value)
            case types.CodeType():
                return [
                    value.co_code,
                    value.co_consts,
                    value.co_names,
                    value.co_varnames,
                    value.co_exceptiontable,
                ]
            case types.MethodType():
                return [value.__func__, value.__self__]
            case property():
                return [value.fget, value.fset]
            case functools.cached_property() | functools.singledispatchmethod():
                return [value.func, getattr(value, "dispatcher", None)]
            case set() | frozenset():
                return sorted(map(self.digest, value))
            case Path():
                return self._of_path(value)
        if hasattr(value, "__wrapped__"):  # such as a static method, or a function under functools.cache
            return [value.__wrapped__]
        if (torch := sys.modules.get("torch")) and isinstance(
            value, torch.Tensor
        ):  # its pickle holds an address
            tensor = value.detach().cpu().to_dense()
            return [str(value.dtype), (tensor.double() if tensor.is_floating_point() else tensor).numpy()]
        try:  # the state that pickle would send to a worker, such as what an estimator has fitted
            reduced = value.__reduce_ex__(2)
        except Exception:
            return [type(value)]
        parts = [reduced] if isinstance(reduced, str) else reduced
        return [type(value), *(list(part) if isinstance(part, Iterator) else part for part in parts)]

    def _of_class(self, cls: type) -> list[Any]:
        self.imports.add(cls.__module__)
        if cls.__module__ not in self.own:
            return [cls.__module__]
        members = [item for item in vars(cls).items() if _shapes_behaviour(*item)]
        fields = [(f.name, f.default, f.converter) for f in attrs.fields(cls)] if attrs.has(cls) else []
        return [type(cls), cls.__bases__, *members, *fields]

    def _of_function(self, function: types.FunctionType) -> list[Any]:
        module = str(function.__globals__.get("__name__"))  # functools.wraps overwrites __module__
        self.imports.add(module)
        if module == "functools" and hasattr(function, "registry"):  # singledispatch, without its cache
            return [function.registry]
        held = function.__defaults__, function.__kwdefaults__, vars(function), *_cells(function)
        if module in self.own or function.__module__ is None:
            used = [function.__globals__.get(name) for name in self._global_names(function.__code__)]
            # A plugin file's own text is searched as a whole.
            files, doubts = (
                _files_named_in(function.__code__, function.__name__) if self.with_state else ([], [])
            )
            self.doubts.update(doubts)
            return [function.__code__, held, *used, *files]
        return [module, held if function.__closure__ else None]

    def _global_names(self, code: types.CodeType) -> Iterator[str]:
        imported = ""
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield step.argval
            elif step.opname == "IMPORT_NAME":
                self.imports.add(imported := step.argval)
            elif step.opname == "IMPORT_FROM":
                self.imports.add(f"{imported}.{step.argval}")
            elif isinstance(step.argval, types.CodeType):
                yield from self._global_names(step.argval)
        if COMPUTED_IMPORTS.intersection(code.co_names):
            self.doubts.add(f"what {code.co_name} loads by name")

    def _of_path(self, path: Path) -> list[Any]:
        if path.is_dir():  # it may be huge, or hold the registry itself
            self.doubts.add(f"the files in {path}")
        if not path.is_file() or path.suffix == ".log":  # a log is written, not read
            return [path.as_posix()]
        self.file_digests.append(content_digest(path))
        return [self.file_digests[-1]]


def _cells(function: types.FunctionType) -> list[Any]:
    contents = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that was never set
            contents.append(cell.cell_contents)
    return contents


def _shapes_behaviour(name: str, member: object) -> bool:
    if name in ("__hash__", "__repr__"):  # generated ones differ from process to process
        return False
    return isinstance(member, _METHODS) or not name.startswith(("__", "_abc_"))
