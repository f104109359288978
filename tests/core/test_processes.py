"""Learners that start processes of their own."""

import _thread
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from conftest import DATAEFF, PLUGINS, TOYS, children, fits, is_gone, shell, stored, wait_for, write

from dataeff_core.execution.engines import slot

pytestmark = pytest.mark.workers

RUN = ["run", *TOYS, "-d", "blobs", "-p", "learning-curve(per_class=5)", "-j", "1"]
DESERT = [*DATAEFF, *RUN, "--plugin", str(PLUGINS / "parents.py"), "-l"]
SOURCE = (PLUGINS / "parents.py").read_text()
WITHOUT_A_GUARD = """
import dataeff_core
dataeff_core.run(
    datasets="blobs", learners={{{!r}: Parent}}, protocols="learning-curve(per_class=5)", plugins=[{!r}],
    jobs=1,
)
"""


@pytest.fixture(autouse=True)
def scratch(monkeypatch, sandbox):
    """Not in the test's own folder, whose path is too long for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        Path("scratch").symlink_to(folder)
        monkeypatch.setenv("TMPDIR", folder)
        yield


def assert_nothing_is_left():
    wait_for(lambda: all(map(is_gone, children())) and not list(Path("scratch").glob("dataeff-worker-*")), 20)


@pytest.mark.parametrize("form", ["file", "script", "package"])
def test_a_learner_may_start_processes(form):
    ways = ["alone", "pool", "spawn", "joblib", "loader"] + ["futures", "forkserver"] * (form == "file")
    learner = f"parent(way=grid({', '.join(ways)}))"
    write("own/__init__.py", "")
    write("own/maths.py", "def average(images): return images.mean(0)")
    if form == "file":
        done = shell(*DATAEFF, *RUN, "--plugin", write("mine.py", SOURCE), "-l", learner)
    elif form == "script":
        done = shell(sys.executable, write("mine.py", SOURCE + WITHOUT_A_GUARD.format(learner, TOYS[1])))
    else:
        write("site/mine/__init__.py", SOURCE.replace("from own.maths", "from mine.own.maths"))
        shutil.copytree("own", "site/mine/own")
        write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1")
        write("site/mine-1.dist-info/entry_points.txt", "[dataeff]\nmine = mine")
        done = shell(*DATAEFF, *RUN, "-l", learner, env=os.environ | {"PYTHONPATH": os.path.abspath("site")})
    assert [record["status"] for record in stored()] == ["ok"] * len(ways), done.stderr
    [accuracy] = {record["metrics"]["accuracy"] for record in stored()}
    assert accuracy > 0.6 and "leaked" not in done.stderr and "Traceback" not in done.stderr
    assert_nothing_is_left()


def test_commands_without_workers_let_a_learner_start_processes_too():
    write("own/maths.py", "def average(images): return images.mean(0)")
    plugin = ["--plugin", write("mine.py", SOURCE.replace('Path("own/maths.py").write_text', "str"))]
    shell(*DATAEFF, *RUN, *plugin, "-l", "parent(way=spawn)", "--pdb", input="")
    shell(*DATAEFF, "verify", *TOYS, *plugin)
    shell(*DATAEFF, "check", "parent(way=joblib)", *plugin)
    assert stored()[0]["status"] == "ok" and not list(Path("scratch").glob("dataeff*"))


def test_a_worker_that_leaks_memory_is_replaced(cli, monkeypatch):
    monkeypatch.setattr(slot, "_LEAK_BYTES", -1)
    cli(*RUN, "-l", "logged", "--repeats", "2")
    assert len(set(fits())) == 2


def test_children_end_with_a_crash_a_time_out_or_the_run():
    shell(*DESERT, "deserter(then=grid(crash, hang, finish))", "--timeout", "3", status=1)
    errors = {record["learner"]["params"]["then"]: record.get("error") for record in stored()}
    assert "EXIT(3)" in errors["crash"]["message"] and errors["hang"]["kind"] == "timeout"
    assert not errors["finish"] and len(children()) == 8
    assert_nothing_is_left()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_children_end_when_the_run_is_stopped(stop):
    run = subprocess.Popen(
        [*DESERT, "deserter(then=hang)"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for(lambda: len(children()) == 3)
    run.send_signal(stop)
    assert run.wait(60) == (130 if stop == signal.SIGINT else -9)
    assert_nothing_is_left()


def test_ctrl_c_is_noticed_though_it_wakes_no_wait(cli):
    """So it is on Windows, and so it is with `interrupt_main`."""
    stopped = threading.Event()

    def press():
        wait_for(fits)
        _thread.interrupt_main()
        if not stopped.wait(30):
            Path("hold").unlink()

    Path("hold").touch()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press).start()
    try:
        cli(*RUN, "-l", "logged(free=0)", status=130)
    finally:
        stopped.set()
        signal.signal(signal.SIGINT, before)
    assert Path("hold").exists() and is_gone(int(fits()[0]))
