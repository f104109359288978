"""Times the standard benchmark as a newcomer meets it: a first head, a further one, and one on the pool.

Usage: python benchmarks/standard.py [--warm]. The data and the two models must be downloaded already.
The cache starts empty. With --warm it uses the features in DATAEFF_CACHE, and times only the further head.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dataeff_core import load_records


def timed(head, environment, registry):
    command = [
        sys.executable,
        "-m",
        "dataeff_core",
        "run",
        "standard",
        "--head",
        head,
        "--registry",
        registry,
    ]
    started = time.monotonic()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    records = load_records(registry=registry, heads=head)
    with_torch = sum("torch" in record["provenance"] for record in records)
    return (
        time.monotonic() - started,
        f"{len(records)} trials, {with_torch} in a worker that had loaded torch",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        is_warm, registry = "--warm" in sys.argv, Path(scratch, "results.json")
        environment = os.environ | ({} if is_warm else {"DATAEFF_CACHE": scratch})
        for head in ["probe"] if is_warm else ["nearest-mean", "probe", "graph"]:
            seconds, remark = timed(head, environment, registry)
            print(f"{head}: {seconds:.0f} s on {os.cpu_count()} cores; {remark}")
