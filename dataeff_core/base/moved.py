"""Keeps the module paths of earlier releases importable."""

import importlib
import importlib.abc
import importlib.machinery
import sys
import types
from typing import Any

_CORE = "dataeff_core."
# Each old module, and where its names are now. A path that starts with the package's name is a plugin's.
MOVED = {
    **{name: f"base.{name}" for name in ("digests", "errors", "limits", "seeding", "spec")},
    **{name: f"contract.{name}" for name in ("dataset", "hooks", "recipe", "samples")},
    **{name: f"execution.{name}" for name in ("engines", "execute", "progress", "runner")},
    **{f"engines.{name}": f"execution.engines.{name}" for name in ("cluster", "devices", "local", "slot")},
    **{
        f"checks.{name}": f"authoring.checks.{name}"
        for name in ("datasets", "findings", "learners", "protocols", "regularizers")
    },
    **{f"report.{name}": f"render.{name}" for name in ("export", "page", "plot")},
    **{
        f"report.{name}": f"analysis.{name}"
        for name in ("filters", "methods", "powerlaw", "ranking", "sweeps", "tracks")
    },
    "bench": "execution.bench contract.metrics",
    "checks": "authoring.checks",
    "checks.toys": "data.toys authoring.checks.findings dataeff_omniglot.miniature",
    "entries": "catalog.entries contract.interfaces contract.traits",
    "origins": "catalog.origins base.code",
    "params": "catalog.params base.values",
    "planner": "planning.planner planning.calls",
    "nn.quick_rises": "dataeff_nets.quick_rises",
    "probe": "fitting.probe",
    "protocol": "contract.protocol planning.points",
    "records": "store.naming store.record",
    "report": "",
    "report.board_table": "render.board_table render.scale",
    "report.charts": "render.charts render.looks",
    "report.compare": "render.comparison analysis.compare analysis.uncertainty",
    "report.forecast": "analysis.forecast render.forecast",
    "report.leaderboard": "render.leaderboard analysis.boards",
    "report.stats": "analysis.stats analysis.curves",
    "report.tables": "render.tables render.table render.latex base.errors",
    "reproduction": "analysis.reproduction catalog.published render.reproduction",
    "rerun": "execution.rerun execution.verify",
    "scaffold": "authoring.scaffold",
    "selection": "catalog.selection",
    "side_studies": "analysis.side_studies",
    "store.schema": "store.reading",
    "store.storage": "base.files",
    "suite": "contract.suite catalog.suite_file",
    "trial": "planning.trial",
}
_RENAMED = {"suggest": "near_matches", "Parcel": "TrialPayload"}


class _OldModule(types.ModuleType):
    """Looks up what it lacks in the new places."""

    def __getattr__(self, name: str) -> Any:
        if f"{self.__name__}.{name}".removeprefix(_CORE) in MOVED:
            return importlib.import_module(f"{self.__name__}.{name}")
        places = MOVED.get(self.__name__.removeprefix(_CORE), "").split()
        for place in places if name == "__all__" or not name.startswith("__") else ():
            module = importlib.import_module(place if place.startswith("dataeff_") else _CORE + place)
            if name == "__all__":
                return [key for key in vars(module) if not key.startswith("_")]
            if hasattr(module, new_name := _RENAMED.get(name, name)):
                return getattr(module, new_name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")


class _Finder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        is_old = name.startswith(_CORE) and name.removeprefix(_CORE) in MOVED
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_old else None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> types.ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: types.ModuleType) -> None:
        pass


def keep_old_paths() -> None:
    """Call it once the modules that still exist, and have only lost some names, are imported."""
    sys.meta_path.insert(0, _Finder())
    for name in (_CORE[:-1], *(_CORE + old for old in MOVED)):
        if name in sys.modules:
            sys.modules[name].__class__ = _OldModule
