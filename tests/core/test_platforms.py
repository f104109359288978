"""Stand-ins for what Windows and macOS do differently, and for pip."""

import ast
import json
import os
import shutil
from pathlib import Path

import pytest
from conftest import DATAEFF, ROOT, TOYS, shell, stored, write
from hypothesis import example, given, settings, strategies as st

from dataeff_core import load_records
from dataeff_core.base import files
from dataeff_core.base.spec import literal, parse

pytestmark = pytest.mark.workers

RUN = ["run", *TOYS, "-d", "blobs", "-p", "learning-curve(per_class=2)", "-j", "1"]


def test_a_cp1252_pipe_gets_all_the_text_as_utf_8():
    windows = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "encoding": "utf-8"}
    assert "σ猫" in shell(*DATAEFF, *RUN, "-l", "logged(tag='σ猫')", "--repeats", "2", **windows).stdout
    exported = shell(*DATAEFF, "export", **windows).stdout.splitlines()
    assert [json.loads(line)["learner"]["params"]["tag"] for line in exported] == ["σ猫"] * 2


@pytest.mark.parametrize("quote", ['"', "'"])
@pytest.mark.parametrize(
    "path",
    [
        r"C:\new\scans",
        r"C:\new\table",
        r"c:\Users\x\2024\01",
        r"D:\users",
        "C:\\new\\",
        r".\train",
        r"..\raw\a b",
        r"\\server\new",
        r"my data\new\scans",
    ],
)
def test_a_windows_path_is_read_as_it_is_typed(path, quote):
    [spec] = parse(f'folder(path={quote}{path}{quote}, other=["\\t", {quote}{path}{quote}])')
    assert spec.params == {"path": path, "other": ["\t", path]}
    assert parse(str(spec)) == [spec]


@pytest.mark.parametrize(
    "typed", [r'"C:\\new"', r'r"C:\new"', r'"a\tb\n"', r'"\u00e9\x41"', r"'it\'s'", r'"""a "b" \n"""']
)
def test_other_text_is_still_pythons(typed):
    assert parse(f"x(a={typed})")[0].params == {"a": ast.literal_eval(typed)}


PIECES = ["C:", ".", "~", "\\", "\\server", "\n", "\t", "\x01", '"', "'", "n", "r", "s", "u000a", " ", "é"]


@settings(max_examples=500)
@example(["C:\new", "\\server\n", "C:\\"])
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=3))
def test_all_that_is_printed_reads_back(texts):
    assert parse(f"x(a={literal(texts)})")[0].params == {"a": texts}


def refuse(monkeypatch, method, name, times):
    """As Windows does while another program has the file open."""
    real, refusals = getattr(Path, method), []

    def stand_in(path, *arguments, **options):
        if name in [Path(each).name for each in (path, *arguments)] and len(refusals) < times:
            refusals.append(name)
            raise PermissionError(13, "Access is denied")
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, method, stand_in)
    return refusals


def test_readers_and_writers_of_a_registry_wait_for_each_other(cli, monkeypatch):
    refusals = [
        refuse(monkeypatch, "replace", "results.json", 3),
        refuse(monkeypatch, "unlink", "results.json.journal", 3),
        refuse(monkeypatch, "read_bytes", "results.json", 3),
    ]
    cli(*RUN, "-l", "logged")
    assert len(stored()) == 1 and not Path("results.json.journal").exists()
    assert list(map(len, refusals)) == [3, 3, 3]


def test_a_registry_that_stays_open_stops_no_run_and_loses_nothing(cli, monkeypatch):
    cli(*RUN, "-l", "logged")
    with monkeypatch.context() as windows:
        windows.setattr(files, "_SECONDS_FOR_A_READER", 0)
        refuse(windows, "replace", "results.json", 10**6)
        assert "open in another program" in cli(*RUN, "-l", "logged", "--repeats", "3").stderr
        assert len(stored()) == 1 and len(load_records()) == 3
    cli(*RUN, "-l", "logged", "--repeats", "3")
    assert len(stored()) == 3 and not Path("results.json.tmp").exists()


def pip_calls(*arguments, system="Linux", uv_status=0):
    """What the Makefile asks of a pip and a uv that only take notes."""
    if not shutil.which("make"):
        pytest.skip("make is not installed")
    programs = {
        ".venv/bin/pip": 'echo "$*" >> pip.log',
        ".venv/bin/uv": f'echo "uv $*" >> pip.log; exit {uv_status}',
        ".venv/bin/dataeff": "",
        "bin/uname": f"echo {system}",
    }
    for name, text in programs.items():
        Path(write(name, f"#!/bin/sh\n{text}\n")).chmod(0o755)
    for name in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, name)
    shell("make", "PYTHON=true", *arguments, env={"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"})
    return Path("pip.log").read_text().splitlines()


PINNED = "install --quiet -c constraints.txt -e .[dev]"


@pytest.mark.parametrize("uv_status", [0, 1])
def test_the_demo_tries_the_cpu_build_of_torch_and_goes_on_either_way(uv_status):
    uv, torch, rest = pip_calls("demo", uv_status=uv_status)
    assert uv.endswith("-c constraints.txt uv") and rest == PINNED
    assert torch.startswith("uv pip install") and torch.endswith(
        "-c constraints.txt --no-deps --torch-backend cpu torch"
    )


@pytest.mark.parametrize(
    ("arguments", "system"),
    [([".venv/installed"], "Linux"), (["demo", "TORCH_BACKEND="], "Linux"), (["demo"], "Darwin")],
)
def test_no_other_install_asks_another_index(arguments, system):
    assert pip_calls(*arguments, system=system) == [PINNED]
