"""A user's own modules: found without importing them, and served to workers as they were when planned."""

import ast
import functools
import importlib.abc
import importlib.machinery
import importlib.metadata
import importlib.util
import itertools
import linecache
import sys
import types
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import attrs

COMPUTED_IMPORTS = {
    "import_module",
    "__import__",
    "exec",
    "run_path",
    "run_module",
    "spec_from_file_location",
}


@attrs.frozen
class LocalModule(importlib.abc.Loader):
    """A user's module, run from its text. A cached .pyc can miss an edit made within a second."""

    name: str
    path: Path
    source: str

    @property
    def is_package(self) -> bool:
        return self.path.stem == "__init__"

    def exec_module(self, module: types.ModuleType) -> None:
        module.__file__ = filename = str(self.path)
        linecache.cache[filename] = (len(self.source), None, self.source.splitlines(True), filename)
        exec(compile(self.source, filename, "exec"), module.__dict__)

    def _nodes(self) -> Iterator[ast.AST]:
        with suppress(SyntaxError, ValueError):  # importing it will say so
            yield from ast.walk(ast.parse(self.source))

    def imports(self) -> Iterator[str]:
        """What it may import, inside functions too. Some of the names are not modules."""
        package = self.name if self.is_package else self.name.rpartition(".")[0]
        for node in self._nodes():
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                with suppress(ImportError):
                    parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                    yield from (f"{parent}.{alias.name}" for alias in node.names)

    def computes_imports(self) -> bool:
        called = (node.func for node in self._nodes() if isinstance(node, ast.Call))
        return any(ast.unparse(function).rpartition(".")[2] in COMPUTED_IMPORTS for function in called)


def find_local_modules(names: Iterable[str], folder: Path | None = None) -> tuple[LocalModule, ...]:
    """Return those of these modules that are not installed libraries, and all such that they import."""
    importlib.invalidate_caches()
    found: dict[str, LocalModule | None] = {}
    waiting = list(names)
    while waiting:
        parent = None
        for name in itertools.accumulate(waiting.pop().split("."), "{}.{}".format):
            if name not in found:
                found[name] = module = _read(name, parent, folder)
                waiting += module.imports() if module else ()
            if not (parent := found[name]) or not parent.is_package:
                break
    return tuple(module for _, module in sorted(found.items()) if module)


def _read(name: str, parent: LocalModule | None, folder: Path | None) -> LocalModule | None:
    if not parent and is_library(name):
        return None
    near = parent.path.parent if parent else folder
    # Given only its last name, the finder does not ask for the parent to be imported.
    spec = near and importlib.machinery.PathFinder.find_spec(name.rpartition(".")[2], [str(near)])
    path = _path_of(spec or (None if parent else _top_spec(name)))
    if path is None:
        return None
    if not path.exists():  # a package without __init__.py
        return LocalModule(name, path, "")
    if path.suffix != ".py":
        return None
    with suppress(SyntaxError, UnicodeDecodeError):  # importing it will say so
        return LocalModule(name, path, importlib.util.decode_source(path.read_bytes()))
    return None


def _top_spec(name: str) -> importlib.machinery.ModuleSpec | None:
    with suppress(ImportError, ValueError):
        return importlib.util.find_spec(name)
    return None


def _path_of(spec: importlib.machinery.ModuleSpec | None) -> Path | None:
    if spec and spec.origin:
        return Path(spec.origin)
    folders = list(spec.submodule_search_locations or ()) if spec else []
    return Path(folders[0], "__init__.py") if folders else None


def is_library(name: str) -> bool:
    """Whether a top-level module is Python's, dataeff's, or was copied into place by an installer."""
    if name in sys.stdlib_module_names or name in ("__main__", "dataeff") or name in _own_packages():
        return True
    if not (path := _path_of(_top_spec(name))):
        return False
    root = path.parent.parent if path.stem == "__init__" else path.parent
    return root.name.endswith("-packages") or any(root.glob("*.dist-info"))


@functools.cache
def _own_packages() -> set[str]:
    return {
        point.module.partition(".")[0] for point in importlib.metadata.distribution("dataeff").entry_points
    }


@attrs.define(eq=False)
class _Finder(importlib.abc.MetaPathFinder):
    modules: dict[str, LocalModule] = attrs.Factory(dict)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if not (module := self.modules.get(name)):
            return None
        spec = importlib.machinery.ModuleSpec(name, module, origin=str(module.path))
        spec.submodule_search_locations = [str(module.path.parent)] if module.is_package else None
        return spec


_finder = _Finder()


def serve(modules: Sequence[LocalModule]) -> None:
    """Make every later import of these modules run the given text."""
    if modules and _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    if any(m.name in sys.modules and getattr(sys.modules[m.name], "__loader__", None) != m for m in modules):
        for module in modules:  # the unchanged ones may hold parts of the changed one
            sys.modules.pop(module.name, None)
    _finder.modules |= {module.name: module for module in modules}


@contextmanager
def serving(modules: Sequence[LocalModule]) -> Iterator[None]:
    """Serve these modules only inside the block, so that the user's process goes on seeing edits."""
    before = dict(_finder.modules)
    serve(modules)
    try:
        yield
    finally:
        _finder.modules = before
