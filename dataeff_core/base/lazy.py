"""Lets a package offer names whose modules are imported on first use."""

import ast
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def import_on_first_use(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return `__getattr__`, `__dir__` and `__all__` for a package.

    The package offers what it imports under `if TYPE_CHECKING:`, so editors and mypy read the same list.
    """
    module = sys.modules[package]
    source = ast.parse(Path(str(module.__file__)).read_bytes())
    [block] = [statement for statement in source.body if isinstance(statement, ast.If)]
    homes = {
        alias.name: str(statement.module)
        for statement in block.body
        if isinstance(statement, ast.ImportFrom)
        for alias in statement.names
    }

    def get(name: str) -> Any:
        if name in homes:
            return getattr(importlib.import_module(homes[name]), name)
        if name.isidentifier() and importlib.util.find_spec(f"{package}.{name}"):  # such as dataeff.nn
            return importlib.import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return get, lambda: sorted({*vars(module), *homes}), sorted(homes)
