"""Measures commands on a large registry: their CPU time and their peak memory. Needs Linux.

Usage: python benchmarks/registry.py [RECORDS], by default 100,000. It prints the best of three runs.

The registry holds the other suites' shipped results, a hundred entrants of `standard`, and rows of that
shape on other tasks. Those are copies of real trials under other names and scores, in a scratch folder.
"""

import contextlib
import itertools
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

DATAEFF = [sys.executable, "-m", "dataeff_core"]
RUN = ["run", "-d", "digits", "-l", "raw", "-p", "standard-curve(per_class=[1,2,4,8,16])", "--in-process"]
ENTRANTS = 100
COMMANDS = {
    "start-up alone": ["--version"],
    "the leaderboard of mnist-strict": ["leaderboard", "mnist-strict"],
    "the leaderboard of standard": ["leaderboard", "standard"],
    "a cached run": [*RUN, "--repeats", "5"],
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
    from dataeff_core.base.spec import parse
    from dataeff_core.catalog import Catalog
    from dataeff_core.store import Registry, reference_registry

    tasks, luck = Catalog().suite("standard").benchmark.tasks, random.Random(0)

    def entries(row, task):
        [dataset] = parse(task.dataset)
        name = dataset.name if row < ENTRANTS else f"other-{dataset.name}"
        return {
            "dataset": {"name": name, "params": dict(dataset.params)},
            "learner": {"name": task.encoder, "params": {"head": f"head-{row}" if row else "probe"}},
        }

    def copies(samples):
        for row in itertools.count():
            for task in tasks:
                changed = entries(row, task)
                for sample in samples:
                    identity = sample["identity"] | {k: sample["identity"][k] | changed[k] for k in changed}
                    identity["fingerprint"] = task.fingerprint
                    metrics = sample["metrics"]
                    metrics = metrics | {"balanced_accuracy": metrics["accuracy"] * luck.uniform(0.95, 1)}
                    blocks = sample["sampling"]["blocks"]
                    blocks = blocks | {"balanced_accuracy": blocks["accuracy"]}
                    sources = {"dataset": task.dataset, "learner": f"{row:016}"}
                    yield (
                        sample
                        | changed
                        | {
                            "id": hash_json(identity),
                            "identity": identity,
                            "metrics": metrics,
                            "sampling": sample["sampling"] | {"blocks": blocks},
                            "provenance": sample["provenance"]
                            | {"sources": sample["provenance"]["sources"] | sources},
                        }
                    )

    with Registry().editing(deep=False) as records:
        samples = list(records.values())
        shipped = (
            reference_registry().snapshot().search(setting=lambda r: "standard" not in r["protocol"]["name"])
        )
        records |= shipped
        records |= {each["id"]: each for each in itertools.islice(copies(samples), count - len(records))}


def main(count):
    measured(COMMANDS["a cached run"])
    # In a process of its own, since a child's peak memory starts from its parent's.
    filler = multiprocessing.Process(target=fill, args=(count,))
    filler.start()
    filler.join()
    print(f"{count:,} records, {Path('results.json').stat().st_size / count:.0f} bytes each")
    for name, arguments in COMMANDS.items():
        print("{}: {:.2f} s, {:.0f} MB".format(name, *min(measured(arguments) for _ in range(3))), flush=True)
    print("a run of five new trials: {:.2f} s, {:.0f} MB".format(*measured([*RUN, "--repeats", "6"])))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
