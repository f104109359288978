"""Measures each row of docs/performance.md beside its peer. Needs the data, and an idle machine.

Usage: python benchmarks/run.py [ROW ...], with names from `ROWS`. By default it measures all.
"""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np
from loky import cpu_count

from dataeff_core import load_records
from dataeff_core.execution.engines.devices import ONE_THREAD, worker_environment
from dataeff_mnist import Mnist

HERE = Path(__file__).resolve().parent
CORES, TRIALS = cpu_count(), 8
RUN = [sys.executable, "-m", "dataeff_core", "run", "--plugin", HERE / "workloads.py"]
IDLE = [*RUN, "-d", "digits", "-l", "idle", "-p", "learning-curve(per_class=[1,2,3,4,5,6,7,8,9,10])"]
GROWTH_SCRIPTS = ("own_models.py", "many_classes.py", "long_texts.py", "leaderboard.py")


def timed(*commands, env=None):
    """The wall time of these commands, run side by side."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen(list(map(str, c)), env=os.environ | (env or {}), **quiet) for c in commands]
    if any([process.wait() for process in processes]):  # noqa: C419 - every process must be waited for
        raise SystemExit(f"This failed: {commands[0]}")
    return time.perf_counter() - started


def report(work, ours, peer, target):
    print(f"{work}: {ours:.2f} s against {peer:.2f} s, {peer / ours:.1f}× (target {target}×)", flush=True)


def cnn():
    curve = "learning-curve(per_class=200, validation=1000)"
    peer = timed([sys.executable, HERE / "peer_torch.py", "cnn", TRIALS])
    for quick in (False, True):
        learner = f"cnn1(epochs=10, rises=99, quick_rises={quick})"
        ours = timed([*RUN, "-d", "mnist", "-l", learner, "-p", curve, "--repeats", TRIALS])
        report(f"8 trials of {learner}", ours, peer, 3)


def stacked():
    subprocess.run([sys.executable, HERE / "stacked.py"], check=True)


def optimizers():
    command = [sys.executable, HERE / "optimizers.py"]
    ours, peer = (
        float(subprocess.check_output([*command, whose], env=os.environ | ONE_THREAD))
        for whose in ("own", "torch")
    )
    report("An MLP with the loop's AdaDelta", ours, peer, 1)


def encoders():
    run_script("encoders.py")


def growth():
    for script in GROWTH_SCRIPTS:
        run_script(script)


def run_script(name):
    """Run a benchmark that prints its own figures, in the environment of a worker."""
    subprocess.run([sys.executable, HERE / name], env=os.environ | worker_environment(), check=True)


def higsfa():
    python = HERE.parent / ".venv-mdp/bin/python"
    if not python.exists():
        venv.create(python.parents[1], with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "mdp==3.6", "numpy<1.24", "scipy<1.11"], check=True
        )
    ours = timed([*RUN, "-d", "mnist", "-l", "higsfa", "-p", "features-only", "--repeats", TRIALS])
    shares = [len(share) for share in np.array_split(range(TRIALS), min(CORES, TRIALS))]
    peer = timed(*([python, HERE / "peer_mdp.py", share] for share in shares), env=ONE_THREAD)
    report("8 HiGSFA trials", ours, peer, 8)
    print(f"  of which inside a trial: {np.median([r['seconds'] for r in load_records()]):.2f} s (median)")


def hints():
    """Per epoch: the difference between a short and a long run, which cancels start-up and scoring."""
    for network, target in (("lenet", 5), ("mlp", 2)):
        ours, peer = (
            [timed(command(epochs)) for epochs in (2, 2 + extra)]
            for extra, command in (
                (
                    30,
                    lambda n, net=network: [
                        *RUN,
                        "-d",
                        "mnist",
                        "-l",
                        f"{net}(epochs={n})",
                        "-r",
                        "sed",
                        "-p",
                        "train-only",
                        "--repeats",
                        CORES,
                    ],
                ),
                (6, lambda n, net=network: [sys.executable, HERE / "peer_torch.py", net, n]),
            )
        )
        report(
            f"{network} + SED, per epoch", (ours[1] - ours[0]) / 30 / CORES, (peer[1] - peer[0]) / 6, target
        )


def overhead():
    seconds = timed([*IDLE, "--repeats", 200])
    print(f"2,000 idle trials: {seconds / 2:.1f} ms each, start-up included (target 10 ms)")


def scaling():
    for learner, sizes in (("higsfa", (5000, 50_000)), ("contour", (50_000,))):
        for size in sizes:
            protocol = f"train-only(size={size}, predict={learner == 'contour'})"
            timed([*RUN, "-d", "mnist", "-l", learner, "-p", "train-only(size=100)", "-p", protocol, "-j", 1])
            [record] = load_records(learners=learner, protocols=protocol)
            peak = record["metrics"]["peak_gb"]
            print(f"{learner} on {size:,} images: {record['seconds']:.1f} s, peak {peak:.2f} GB")


def graph():
    """From an empty cache; then further repeats, in a new process."""
    pooled = [*RUN[:4], "-d", "mnist", "-l", "outline(head=graph)", "-j", 1]
    pooled += ["-p", "learning-curve(per_class=10, unlabelled=all)"]
    cache = {"DATAEFF_CACHE": str(Path("cache").resolve())}
    first, one, eleven = (timed([*pooled, "--repeats", count], env=cache) for count in (1, 2, 13))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    print(
        f"A pool of 60,000: first trial {first:.0f} s, each further one {(eleven - one) / 10:.1f} s, peak "
        f"{peak:.2f} GB"
    )


ROWS = {
    row.__name__: row
    for row in (encoders, growth, cnn, stacked, optimizers, higsfa, hints, overhead, scaling, graph)
}

if __name__ == "__main__":
    data = Mnist().load()
    for name in sys.argv[1:] or ROWS:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            np.savez("mnist.npz", x=data.train.images, y=data.train.labels, x_test=data.test.images)
            # A process of its own, or its children's peak memory would be that of all rows so far.
            row = multiprocessing.get_context("fork").Process(target=ROWS[name])
            row.start()
            row.join()
            os.chdir(HERE)
        if row.exitcode:
            raise SystemExit(f"The row {name} failed.")
