"""Measures `dataeff leaderboard standard` with a hundred entrants, in CPU time. Needs Linux.

Usage: python benchmarks/leaderboard.py [PEER], where PEER is the `dataeff` program of another installation.

The entrants are copies of a shipped head under other names and scores, in a scratch folder. Each figure is
the best of three runs, and the two programs take turns.
"""

import contextlib
import os
import random
import subprocess
import sys
import tempfile

from dataeff_core import load_records
from dataeff_core.base import hash_json
from dataeff_core.store import Registry

ENTRANTS, RUNS = 100, 3
COMMANDS = {"start-up alone": ["--version"], "the leaderboard": ["leaderboard", "standard"]}


def under_head(record, head, luck):
    """A copy of a trial as one of another head, which scores a little less."""
    identity = record["identity"] | {"learner": record["identity"]["learner"] | {"params": {"head": head}}}
    params = {key: value for key, value in record["learner"]["params"].items() if not key.startswith("head")}
    score = record["metrics"]["balanced_accuracy"] * luck.uniform(0.95, 1)
    return record | {
        "id": hash_json(identity),
        "identity": identity,
        "learner": record["learner"] | {"params": params | {"head": head}},
        "metrics": record["metrics"] | {"balanced_accuracy": score},
    }


def fill():
    shipped = load_records("standard", reference=True, heads="nearest-mean")
    luck = random.Random(0)
    with Registry().editing(deep=False) as records:
        for head in ["probe", *(f"head-{number}" for number in range(1, ENTRANTS))]:
            copies = (under_head(record, head, luck) for record in shipped)
            records.update((copy["id"], copy) for copy in copies)
        return len(records)


def cpu_seconds(command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime


def main(programs):
    print(f"{ENTRANTS} entrants, {fill():,} records")
    for name, arguments in COMMANDS.items():
        runs = [[cpu_seconds([*program, *arguments]) for program in programs] for _ in range(RUNS)]
        ours, *peers = map(min, zip(*runs, strict=True))
        beside = "".join(f" against {peer:.2f} s, {peer / ours:.1f}×" for peer in peers)
        print(f"{name}: {ours:.2f} s{beside}", flush=True)


if __name__ == "__main__":
    peers = [[os.path.abspath(path)] for path in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main([[sys.executable, "-m", "dataeff_core"], *peers])
