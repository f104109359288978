import getpass
import hashlib
import json
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from conftest import DATAEFF, PLUGINS, TOYS, fits, shell, stored, wait_for
from tinydb import TinyDB

from dataeff_core import load_records

pytestmark = pytest.mark.workers

RUN = ["run", *TOYS, "-d", "blobs", "-p", "learning-curve(per_class=[2,5], validation=3)"]


def start(*arguments, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*DATAEFF, *RUN, *arguments], start_new_session=True, **quiet | options)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_prints_its_table_and_records_what_it_did():
    done = shell(*DATAEFF, *RUN, "-l", "logged", "--repeats", "2")
    assert (
        "logged" in done.stdout and "chatter" not in done.stdout and re.search(r"1/\d+ trials", done.stderr)
    )
    records = [json.loads(line) for line in shell(*DATAEFF, "export").stdout.splitlines()]
    with TinyDB("results.json") as plain:
        assert [record["id"] for record in records] == [trial["id"] for trial in plain.table("trials")]
    assert records == stored()
    for record in records:
        canonical = json.dumps(record["identity"], sort_keys=True, separators=(",", ":"))
        assert record["id"] == hashlib.sha256(canonical.encode()).hexdigest()
        assert (record["n_train"], record["n_validation"], record["n_test"]) == (
            3 * record["point"]["per_class"],
            9,
            90,
        )
        assert record["metrics"]["accuracy"] > 0.5 and record["metrics"]["validation_accuracy"] > 0.3
    assert len(records) == 4


def test_only_new_points_and_repeats_are_trained(cli):
    cli(*RUN, "-l", "logged")
    before = Path("results.json").stat().st_mtime_ns
    cli(*RUN, "-l", "logged")
    assert len(fits()) == 2 and Path("results.json").stat().st_mtime_ns == before
    cli(*RUN, "-l", "logged", "-p", "learning-curve(per_class=9, validation=3)", "--repeats", "2")
    assert len(fits()) == 6


def test_results_do_not_depend_on_jobs_or_order(cli):
    cli(*RUN, "-l", "careless", "-l", "logged", "--repeats", "2", "-j", "1", "--registry", "one.json")
    cli(*RUN, "-l", "logged", "-l", "careless", "--repeats", "2", "-j", "2", "--registry", "two.json")
    one, two = (
        {r["id"]: (r["metrics"], r["draw"]) for r in stored(name)} for name in ("one.json", "two.json")
    )
    assert one == two and len({draw for _, draw in one.values()}) == 4


FAULTS = {
    "raise": "no luck",
    "nan": "NaN",
    "shape": "shape (90, 3)",
    "range": "from 0 to 2",
    "none": "returned NoneType",
    "exit": "EXIT(3)",
    "sys.exit": "0",
    "oom": "out of memory",
    "hang": "--timeout 4",
}


def test_each_fault_fails_alone_and_is_retried(cli):
    faulty = f"faulty(fault=grid({', '.join(map(repr, FAULTS))}))"
    run = [
        "run",
        *TOYS,
        "-d",
        "blobs",
        "-p",
        "learning-curve(per_class=2)",
        "-l",
        "logged",
        "-l",
        faulty,
        "-l",
        "logged(tag='z')",
    ]
    done = cli(*run, "--timeout", "4", status=1)
    assert "Traceback" in done.stderr and "1 failed trial" in done.stdout
    errors = {r["learner"]["params"].get("fault"): r["error"] for r in stored() if r["status"] == "failed"}
    assert errors.keys() == FAULTS.keys() and len(stored()) == len(FAULTS) + 2
    for fault, message in FAULTS.items():
        assert message in errors[fault]["message"]
    assert f"{len(FAULTS)} to run, 2 already done" in cli(*run, "--dry-run").stdout
    text = Path("results.json").read_text()
    assert not any(private in text for private in (str(PLUGINS), str(Path.cwd()), f"/{getpass.getuser()}/"))


def test_pdb_opens_where_the_trial_failed():
    done = shell(
        *DATAEFF,
        *RUN,
        "-l",
        "faulty(fault='raise')",
        "--pdb",
        input="p task.n_classes * 111\nc\nc\n",
        status=1,
    )
    assert "333" in done.stdout


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_keeps_what_finished_and_leaves_no_worker(stop):
    Path("hold").touch()
    arguments = ["-l", "logged(free=5)", "--repeats", "6", "-j", "1"]
    run = start(*arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(lambda: len(fits()) == 6 and len(load_records()) == 5)
    children = psutil.Process(run.pid).children(recursive=True)
    (os.killpg if stop == signal.SIGINT else os.kill)(run.pid, stop)
    assert run.wait(60) == (130 if stop == signal.SIGINT else -9)
    wait_for(lambda: all(map(is_gone, children)))
    Path("hold").unlink()
    shell(*DATAEFF, *RUN, *arguments)
    assert len(fits()) == 6 + 7 and len(stored()) == 12


def test_four_runs_at_once_lose_and_double_nothing():
    runs = [
        start("-l", "logged", "-l", f"logged(tag='{tag}')", "--repeats", "15", "-j", "1") for tag in "abcd"
    ]
    assert [run.wait(300) for run in runs] == [0] * 4
    ids = [record["id"] for record in stored()]
    assert len(ids) == len(set(ids)) == 5 * 30


def test_a_full_disk_leaves_the_registry_whole(cli):
    cli(*RUN, "-l", "logged", "--repeats", "5")
    before = Path("results.json").read_bytes()

    def cap_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2,) * 2)

    done = shell(*DATAEFF, *RUN, "-l", "logged", "--repeats", "20", preexec_fn=cap_files, status=2)
    assert "Cannot write the registry" in done.stderr and "Traceback" not in done.stderr
    assert Path("results.json").read_bytes() == before and len(load_records()) > 10
    cli(*RUN, "-l", "logged", "--repeats", "20")
    assert len(stored()) == 40
