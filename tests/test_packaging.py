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

pytestmark = pytest.mark.slow
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]


def install(*projects):
    """The environment in which the projects are installed."""
    shell(*PIP, "install", *OFFLINE, "--target", "site", *projects)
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


def test_a_new_plugin_of_each_kind_installs_lists_passes_its_test_and_runs(cli):
    kinds = ["learner", "head", "dataset", "regularizer", "protocol", "selector"]
    folders = [f"./My {kind}" for kind in kinds]
    commands = [
        cli("new-plugin", folder, "--kind", kind).stdout.splitlines()[-1]
        for folder, kind in zip(folders, kinds, strict=True)
    ]
    assert "not an empty folder" in cli("new-plugin", folders[0], status=2).stderr
    environment = install(*folders)
    listed = json.loads(shell(*DATAEFF, "list", "--json", env=environment).stdout)
    assert all(f"my-{kind}" in [entry["name"] for entry in listed[f"{kind}s"]] for kind in kinds)
    assert "6 passed" in shell(sys.executable, "-m", "pytest", *folders, env=environment).stdout

    # One interpreter runs all the commands, each with one repeat.
    runs = [[*shlex.split(command)[1:-2], "--in-process"] for command in commands]
    program = f"from dataeff_core.cli import run_command; assert not any(map(run_command, {runs!r}))"
    shell(sys.executable, "-c", program, env=environment)
    packages = {package for record in stored() for package in record["provenance"]["packages"]}
    assert {f"dataeff_my_{kind}" for kind in kinds} <= packages
    table = cli("leaderboard").stdout  # here the plugins are not installed
    assert all(f"my-{kind}" in table for kind in kinds)

    source = Path("site/dataeff_my_learner/__init__.py")
    source.write_text(source.read_text() + "# edited")
    again = shell(*DATAEFF, *runs[0][:-1], env=environment)  # in real workers
    assert "6 trained, 0 failed, 6 already in" in again.stderr and "mixes trials" not in again.stdout


@pytest.mark.parametrize(
    ("name", "library"),
    [("dinov2", "transformers"), ("activeml", "skactiveml"), ("audio", "wave"), ("setfit", "setfit")],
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
