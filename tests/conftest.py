import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import attrs
import numpy as np
import psutil
import pytest
from hypothesis import settings
from plain_registry import stored as stored

from dataeff_core.cli import run_command
from dataeff_core.execution.engines import local
from dataeff_core.execution.engines.devices import ONE_THREAD
from dataeff_core.execution.engines.local import one_thread

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
PLUGINS = Path(__file__).parent / "plugins"
DATAEFF = [sys.executable, "-m", "dataeff_core"]
REAL_DATA = os.environ.get("DATAEFF_DATA") and str(Path(os.environ["DATAEFF_DATA"]).resolve())
TOYS = ["--plugin", str(PLUGINS / "toys.py")]


@attrs.frozen
class Spy:
    tasks: list = attrs.Factory(list)

    def fit(self, task):
        self.tasks.append(task)
        return self

    def predict(self, images):
        return np.full(len(images), self.tasks[-1].n_classes - 1)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def sandbox(tmp_path, cache, monkeypatch):
    """Each test has its own folder and no data, and any download goes to a closed port on loopback."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DATAEFF_CACHE", str(cache))
    monkeypatch.setenv("DATAEFF_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("DATAEFF_MIRROR", "http://127.0.0.1:9")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("COLUMNS", "200")
    for name, value in ONE_THREAD.items():
        monkeypatch.setenv(name, value)
    with one_thread():  # tests run side by side
        yield


@pytest.fixture(autouse=True)
def engine(request, monkeypatch):
    """Trials run in the test's own process, which saves seconds each time, unless it is marked `workers`."""

    def in_process(trials, jobs, devices, timeout):
        return local.in_process(trials, devices[0])

    if not request.node.get_closest_marker("workers"):
        monkeypatch.setattr(local, "in_workers", in_process)


@pytest.fixture
def real_data(monkeypatch):
    if not REAL_DATA:
        pytest.skip("DATAEFF_DATA is not set")
    monkeypatch.setenv("DATAEFF_DATA", REAL_DATA)
    return Path(REAL_DATA)


@pytest.fixture
def cli(capsys, caplog):
    """Runs a command in this process."""

    def call(*arguments, status=0):
        capsys.readouterr()
        caplog.clear()
        code = run_command([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        err += "\n".join(caplog.messages)
        assert code == status, out + err
        return subprocess.CompletedProcess(arguments, code, out, err)

    return call


def shell(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(textwrap.dedent(text), encoding="utf-8")
    return name


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def fits():
    """The process ids that the toy learner `logged` has noted, one for each fit."""
    return Path("fits.log").read_text().split() if Path("fits.log").exists() else []


def children():
    return list(map(int, Path("children.log").read_text().split())) if Path("children.log").exists() else []


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
