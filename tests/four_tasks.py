"""A toy benchmark of four tasks, and entrants for it with known truth."""

import json
import zlib

import numpy as np
from synthetic import record

from dataeff_core.base import hash_json

TASKS = {"a": "images", "b": "images", "c": "tables", "d": "tables"}
ENCODERS = {"images": "eye", "tables": "plain"}
SUITES = f"""
from dataeff_core import Benchmark, BenchmarkTask, Block, Suite, hookimpl

TASKS = tuple(BenchmarkTask(name.upper(), kind, name, {ENCODERS}[kind]) for name, kind in {TASKS}.items())

def suite(name, **conditions):
    protocols = ["learning-curve(per_class=[1, 2, 4, 8, 16])"]
    block = Block(datasets=list("abcd"), protocols=protocols, repeats=4)
    benchmark = Benchmark(
        name=name, version=7, tasks=TASKS, protocol="learning-curve", sizes=(1, 2, 4), conditions=conditions
    )
    return Suite("Four toys.", [block], benchmark=benchmark)

@hookimpl
def dataeff_suites():
    return {{"four": suite("four"), "four-robust": suite("four-robust", wrong="learning-curve(noise=0.2)")}}
"""


def trial(learner, task, size, repeat, score, noise=0, selector=None, **more):
    found = record(learner, size, repeat, score, dataset=task, **more)
    found["protocol"]["params"]["noise"], found["summary"]["conditions"] = noise, {"noise": 0}
    identity = found["identity"]
    identity["protocol"] = identity["protocol"] | {"params": {"noise": noise} if noise else {}}
    if selector:
        found["selector"] = {"name": selector, "params": {}}
        identity["selector"] = found["selector"] | {"package": "toys", "revision": 1}
    return found | {"id": hash_json(identity)}


def entrant(name, gains=0.0, *, tasks="abcd", sizes=(1, 2, 4), is_head=True, scatter=0.0, **more):
    """Each doubling of the labels adds 5 points, so a gain of 0.05 saves half of them."""
    random, records = np.random.RandomState(zlib.crc32(name.encode())), []
    params = more.pop("params", {})
    for task, gain in zip(tasks, np.broadcast_to(gains, len(tasks)), strict=True):
        encoder = ENCODERS[TASKS[task]]
        for size in sizes:
            for repeat in range(4):
                score = 0.5 + 0.05 * np.log2(size) + gain + scatter * random.randn()
                found = trial(
                    *(encoder if is_head else name, task, size, repeat, score),
                    params={"head": name, **params} if is_head else params,
                    **{"pretrained": is_head and encoder == "eye"} | more,
                )
                records.append(found)
    return records


BASELINE = entrant("probe", sizes=(1, 2, 4, 8, 16))


def rows(shown, *words):
    [board] = json.loads(shown("leaderboard", *words, "--format", "json"))
    return {row["learner"]: row for row in board["rows"]}


def part(row, name):
    return next(cell for cell in row["points"] if cell["point"] == {"part": name})


def with_identity(trial, **parts):
    """The trial with other parts of its identity, under the id that those give."""
    identity = trial["identity"] | parts
    return trial | {"identity": identity, "id": hash_json(identity)}
