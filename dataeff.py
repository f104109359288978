"""`import dataeff` gives `dataeff_core`, and `dataeff.nn` and the other toolkits likewise."""

import importlib
import importlib.abc
import importlib.machinery
import sys
import types
from typing import TYPE_CHECKING, Any

import dataeff_core

if TYPE_CHECKING:
    from dataeff_core import *  # noqa: F403


class _SecondName(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Without this, `dataeff.nn` would be run again as a module of its own."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        return importlib.machinery.ModuleSpec(name, self) if name.startswith("dataeff.") else None

    def exec_module(self, module: types.ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = importlib.import_module(name.replace("dataeff", "dataeff_core", 1))


sys.meta_path.insert(0, _SecondName())
sys.modules[__name__] = dataeff_core
