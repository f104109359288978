"""Real installs, into folders outside the checkout."""

import importlib.util
import json
import os
import shlex
import site
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import DATAEFF, REAL_DATA, ROOT, shell, stored

PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]


def install(project):
    """The environment in which the project is installed."""
    shell(*PIP, "install", *OFFLINE, "--target", "site", project)
    return os.environ | {"PYTHONPATH": str(Path("site").resolve())}


def test_a_wheel_runs_the_quickstart_and_ships_the_reference():
    shell(*PIP, "wheel", *OFFLINE, ROOT)
    [wheel] = Path().glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert all(name.startswith("dataeff") for name in archive.namelist())
        assert archive.read("dataeff_core/registry.json") == (ROOT / "registry.json").read_bytes()
    environment = install(wheel)
    # -S skips the .pth file that points at the checkout; the libraries come through PYTHONPATH.
    environment["PYTHONPATH"] = os.pathsep.join([environment["PYTHONPATH"], *site.getsitepackages()])
    dataeff = [sys.executable, "-S", "-m", "dataeff_core"]
    assert "mnist" in shell(*dataeff, "leaderboard", "--format", "html", env=environment).stdout
    assert "higsfa" in shell(*dataeff, "run", "quickstart", "--repeats", "1", env=environment).stdout
    assert min(r["metrics"]["accuracy"] for r in stored() if r["point"]["per_class"] == 20) > 0.7


@pytest.mark.parametrize("kind", ["learner", "head", "dataset", "regularizer", "protocol", "selector"])
def test_a_new_plugin_installs_lists_passes_its_test_and_runs(cli, kind):
    command = cli("new-plugin", "My Idea", "--kind", kind).stdout.splitlines()[-1]
    assert "not an empty folder" in cli("new-plugin", "My Idea", status=2).stderr
    environment = install("./My Idea")
    listed = json.loads(shell(*DATAEFF, "list", f"{kind}s", "--json", env=environment).stdout)
    assert "my-idea" in [entry["name"] for entry in listed]
    assert "1 passed" in shell(sys.executable, "-m", "pytest", "My Idea", env=environment).stdout
    shell(*DATAEFF, *shlex.split(command)[1:-2], env=environment)
    assert "dataeff_my_idea" in {package for r in stored() for package in r["provenance"]["packages"]}
    assert "my-idea" in cli("leaderboard").stdout  # here the plugin is not installed
    if kind == "learner":
        source = Path("site/dataeff_my_idea/__init__.py")
        source.write_text(source.read_text() + "# edited")
        again = shell(*DATAEFF, *shlex.split(command)[1:-1], "2", env=environment)
        assert " 0 already in" in again.stderr and "(!)" not in again.stdout


@pytest.mark.parametrize(
    ("name", "library"), [("dinov2", "transformers"), ("activeml", "skactiveml"), ("audio", "wave")]
)
def test_an_example_package(name, library, monkeypatch):
    monkeypatch.setenv("DATAEFF_DATA", REAL_DATA or "data")
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    example = ROOT / f"examples/dataeff-{name}"
    report = shell(
        sys.executable, "-m", "pytest", "-p", "no:cacheprovider", example, env=install(example)
    ).stdout
    if "skipped" in report:
        pytest.skip("the model or the data cannot be had")
    assert "2 passed" in report
