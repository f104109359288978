"""The rules of docs/architecture.md: a small core, and plugins that use only what a stranger can."""

import ast
import importlib
import json
import sys

import pytest
from conftest import ROOT, shell

OFFERED_FOLDERS = [path.parent.name for path in ROOT.glob("dataeff_core/*/__init__.py")]


def imports(path):
    """Each module that a file imports when it runs, with the names that it takes from it."""
    nodes = list(ast.parse(path.read_text("utf-8")).body)
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield node.module, [alias.name for alias in node.names]
        elif isinstance(node, ast.Import):
            yield from ((alias.name, []) for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            nodes += ast.iter_child_nodes(node)


@pytest.mark.slow
def test_the_core_imports_no_plugin():
    for path in ROOT.glob("dataeff_core/**/*.py"):
        packages = {module.partition(".")[0] for module, _ in imports(path)}
        assert {name for name in packages if name.startswith("dataeff")} <= {"dataeff_core"}, path


@pytest.mark.slow
def test_a_plugin_imports_only_what_the_core_offers():
    allowed = {"dataeff_core", *(f"dataeff_core.{name}" for name in OFFERED_FOLDERS)}
    for path in ROOT.glob("plugins/**/*.py"):
        for module, names in imports(path):
            if module.startswith("dataeff_core"):
                assert module in allowed, (path, module)
                assert set(names) <= set(importlib.import_module(module).__all__), (path, module)


def test_every_offered_name_exists():
    for name in ["dataeff_core", *(f"dataeff_core.{name}" for name in OFFERED_FOLDERS)]:
        module = importlib.import_module(name)
        assert all(getattr(module, each) is not None for each in module.__all__)


def test_the_hooks_load_a_small_part_of_a_small_core():
    program = """if True:
        import json, sys
        from dataeff_core import hookimpl
        print(json.dumps([m.__file__ for name, m in sys.modules.items() if name.startswith("dataeff")]))"""
    loaded = json.loads(shell(sys.executable, "-c", program).stdout)

    def lines(files):
        return sum(len((ROOT / file).read_text("utf-8").splitlines()) for file in files)

    assert lines(loaded) <= 3000
    assert lines(ROOT.glob("dataeff_core/**/*.py")) <= 12_500
