"""Measures commands on a large registry: their CPU time and their peak memory. Needs Linux.

Usage: python benchmarks/registry.py [RECORDS], by default 100,000.

The registry holds the shipped reference, and rows of twelve tasks, five sizes and five repeats. Those are
copies of real trials under other names, in a scratch folder.
"""

import contextlib
import itertools
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

DATAEFF = [sys.executable, "-m", "dataeff_core"]
RUN = ["run", "-d", "digits", "-l", "logistic", "-p", "learning-curve(per_class=[1,2,4,8,16])", "--in-process"]
COMMANDS = {
    "start-up alone": ["--version"],
    "one suite's leaderboard": ["leaderboard", "mnist-strict"],
    "a leaderboard of two rows on twelve tasks": ["leaderboard", "-l", "entry-0", "-l", "entry-1"],
    "a cached run": [*RUN, "--repeats", "5"],
    "a run of five new trials": [*RUN, "--repeats", "6"],
}


def measured(arguments):
    """The CPU seconds of a command with its workers, and the megabytes of the largest process."""
    process = subprocess.Popen([*DATAEFF, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: dataeff {' '.join(arguments)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def fill(count):
    from dataeff_core.base.digests import hash_json
    from dataeff_core.store import Registry, reference_registry

    with Registry().editing(deep=False) as records:
        samples = list(records.values())
        records |= reference_registry().snapshot()
        copies = ((row, task, r) for row in itertools.count() for task in range(12) for r in samples)
        for row, task, sample in itertools.islice(copies, count - len(records)):
            names = {"dataset": f"task-{task}", "learner": f"entry-{row}"}
            identity = sample["identity"] | {k: sample["identity"][k] | {"name": n} for k, n in names.items()}
            # The standard benchmark's tasks also record a balanced accuracy, with its blocks.
            metrics, blocks = sample["metrics"], sample["sampling"]["blocks"]
            record = sample | {kind: sample[kind] | {"name": name} for kind, name in names.items()}
            record |= {
                "id": hash_json(identity),
                "identity": identity,
                "metrics": metrics | {"balanced_accuracy": metrics["accuracy"] * 0.999},
                "sampling": sample["sampling"]
                | {"blocks": blocks | {"balanced_accuracy": blocks["accuracy"]}},
                "shared_seconds": sample["seconds"],
                "provenance": sample["provenance"] | {"sources": sample["provenance"]["sources"] | names},
            }
            records[record["id"]] = record


def main(count):
    measured(COMMANDS["a cached run"])
    # In a process of its own, since a child's peak memory starts from its parent's.
    filler = multiprocessing.Process(target=fill, args=(count,))
    filler.start()
    filler.join()
    print(f"{count:,} records, {Path('results.json').stat().st_size / count:.0f} bytes each")
    for name, arguments in COMMANDS.items():
        seconds, megabytes = measured(arguments)
        print(f"{name}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
