import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from conftest import DATAEFF, PLUGINS, TOYS, children, fits, is_gone, shell, stored, wait_for, write

pytestmark = pytest.mark.workers

distributed = pytest.importorskip("distributed")
RUN = ["run", *TOYS, "-d", "blobs", "-p", "learning-curve(per_class=[2,5])", "--repeats", "4"]


LOSES_THE_FILE = "if 'FAR_AWAY' in os.environ: Path('helper.py').unlink(missing_ok=True)"


ENCODER = """
import os, time, attrs
from pathlib import Path
from dataeff_core import FrozenLearner, hookimpl

@attrs.frozen
class Flat(FrozenLearner):
    def fit(self, task):
        Path(f"{os.getpid()}.worker").touch()
        while len(list(Path().glob("*.worker"))) < 2:  # so that both meet an empty cache
            time.sleep(0.02)
        return super().fit(task)

    def encode(self, images, device):
        with open("encoded.log", "a") as log:
            print(len(images), file=log)
        return images.reshape(len(images), -1) - 0.4

@hookimpl
def dataeff_learners():
    return {"flat": Flat}
"""


class Cluster:
    def __init__(self):
        self.processes = []
        self.dask("scheduler", "--port", "0", "--scheduler-file", "s.json")
        wait_for(lambda: Path("s.json").exists() and Path("s.json").read_text().strip().endswith("}"))
        self.address = json.loads(Path("s.json").read_text())["address"]

    def dask(self, *arguments, **environment):
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        self.processes.append(psutil.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL))

    def add_workers(self, *workers):
        for flag, environment in workers:
            self.dask("worker", self.address, "--nthreads", "1", flag, **environment)
        with distributed.Client(self.address) as client:
            client.wait_for_workers(len(self.processes) - 1, timeout=120)


@pytest.fixture
def cluster():
    cluster = Cluster()
    yield cluster
    for process in cluster.processes:
        if process.poll() is None:
            for each in [*process.children(recursive=True), process]:
                each.kill()


def results(path):
    return {
        r["id"]: {k: v for k, v in r.items() if not k.endswith(("seconds", "provenance"))}
        for r in stored(path)
    }


def test_a_cluster_gives_the_local_records_though_a_worker_is_killed(cluster, cli):
    cluster.add_workers(("--no-nanny", {}), ("--nanny", {}))
    Path("hold").touch()
    learner = ["-l", "logged(free=2)"]
    run = subprocess.Popen([*DATAEFF, *RUN, *learner, "--scheduler", cluster.address])
    wait_for(lambda: len(fits()) == 4)  # both workers are now inside a trial
    cluster.processes[1].kill()
    Path("hold").unlink()
    assert run.wait(120) == 0
    cli(*RUN, *learner, "--registry", "local.json")
    assert results("results.json") == results("local.json") and len(stored()) == 8
    crash = ["-l", "faulty(fault='exit')", "--repeats", "1", "--scheduler", cluster.address]
    assert "EXIT(3)" in cli(*RUN[:-2], *crash, status=1).stderr


def test_workers_with_other_data_or_no_library_are_reported_and_own_modules_travel(cluster):
    write("lib/only_here.py", "")
    write("lib/only_here-1.dist-info/METADATA", "Name: only-here")
    source = Path(TOYS[1]).read_text().replace("train = task.train", "import helper; train = task.train")
    plugin = write("needy.py", "import only_here\n" + source + LOSES_THE_FILE)
    has_it = {"PYTHONPATH": str(Path("lib").resolve())}
    cluster.add_workers(("--no-nanny", has_it | {"BLOBS_SEED": "1"}), ("--no-nanny", {}))
    run = [*DATAEFF, "run", "--plugin", plugin, *RUN[3:], "-l", "logged", "--scheduler", cluster.address]
    write("helper.py", "")
    refusal = shell(*run, env=os.environ | has_it, status=2).stderr
    assert "fingerprint" in refusal and "only_here" in refusal and not fits()
    cluster.add_workers(("--no-nanny", has_it | {"FAR_AWAY": "1"}))
    shell(*run, env=os.environ | has_it)
    assert len(stored()) == 8 and len(set(fits())) == 1 and not Path("helper.py").exists()


def test_an_unreachable_scheduler_is_a_clear_error(cli):
    assert "Cannot reach" in cli(*RUN, "-l", "logged", "--scheduler", "tcp://127.0.0.1:9", status=2).stderr


def test_the_dispatcher_rests_while_a_trial_runs(cluster, cli, monkeypatch):
    cluster.add_workers(("--no-nanny", {}))
    rounds, count = [], distributed.Client.nthreads
    monkeypatch.setattr(distributed.Client, "nthreads", lambda self: rounds.append(1) or count(self))
    started = time.monotonic()
    hang = ["-l", "faulty(fault=hang)", "-p", "learning-curve(per_class=2)", "--timeout", "1"]
    cli(*RUN[:5], *hang, "--scheduler", cluster.address, status=1)
    assert stored()[0]["error"]["kind"] == "timeout"
    assert len(rounds) < 10 + 4 * (time.monotonic() - started)  # however slow the machine is


def test_an_adaptive_cluster_grows_from_nothing_and_shrinks_again():
    Path("hold").touch()
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, **loopback) as cluster:
        cluster.adapt(minimum=0, maximum=2, interval="200ms")
        arguments = ["-l", "logged(free=0)", "--repeats", "12", "--scheduler", cluster.scheduler_address]
        run = subprocess.Popen([*DATAEFF, *RUN[:-2], *arguments])
        try:
            wait_for(lambda: len(set(fits())) == 2)
            Path("hold").unlink()
            assert run.wait(120) == 0
        finally:
            run.kill()
        wait_for(lambda: not cluster.scheduler.workers and not cluster.scheduler.tasks)
    assert [record["status"] for record in stored()] == ["ok"] * 24
    # Dask may retire a worker just as it gets a trial, which then runs again on another.
    assert 24 <= len(fits()) <= 24 + len(set(fits()))


@pytest.mark.parametrize("caches", ["aa", "ab"], ids=["shared", "apart"])
def test_features_and_the_pools_graph_are_made_once_in_each_cache(cluster, cli, caches):
    cluster.add_workers(*(("--no-nanny", {"DATAEFF_CACHE": os.path.abspath(name)}) for name in caches))
    run = [*RUN[:5], "--plugin", write("flat.py", ENCODER), "-l", "flat(head=graph)", "--repeats", "3"]
    run += ["-p", "learning-curve(per_class=[2,5], unlabelled=all)"]
    cli(*run, "--scheduler", cluster.address)
    assert sum(map(int, Path("encoded.log").read_text().split())) == 300 * len(set(caches))
    assert [len(list(Path(name).glob("pool-*/index.json"))) for name in caches] == [2, 2]
    cli(*run, "-j", "1", "--registry", "local.json")
    assert results("results.json") == results("local.json") and len(stored()) == 6
    assert min(record["metrics"]["accuracy"] for record in stored()) > 0.5


def test_ctrl_c_ends_what_a_trial_started_on_a_cluster(cluster):
    cluster.add_workers(("--nanny", {}))
    learner = [
        "--plugin",
        PLUGINS / "parents.py",
        "-l",
        "deserter(then=hang)",
        "--scheduler",
        cluster.address,
    ]
    run = subprocess.Popen(
        [*DATAEFF, *RUN, *learner], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for(lambda: len(children()) == 3)
    run.send_signal(signal.SIGINT)
    assert run.wait(60) == 130
    wait_for(lambda: all(map(is_gone, children())), 20)
