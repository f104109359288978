"""Measures the CPU time and the peak memory of the pool's heads and of the selectors, on 60,000 vectors.

Usage: python benchmarks/large_pool.py     The vectors are made up: ten overlapping classes in 384 dimensions.
"""

import os
import resource
import tempfile
import time

import numpy as np
from threadpoolctl import threadpool_limits

from dataeff_core import Query, Samples, Task
from dataeff_heads import Consensus, GraphHead, Poisson
from dataeff_heads.pool_graph import PoolGraph
from dataeff_selectors import Badge, Herding, ProbCover, UnsureHerding


def report(name, function, *arguments):
    started = time.process_time()
    function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
    print(f"{name:32} {time.process_time() - started:6.2f} s   peak so far {peak:.2f} GB", flush=True)


def trial(head, pool):
    head.fit(Task(Samples(x[:40], y[:40]), None, 10, unlabelled=pool)).predict(x[-600:])


random, y = np.random.default_rng(0), np.arange(60_000) % 10
hidden = random.normal(size=(10, 12))[y] + random.normal(size=(len(y), 12))
x = np.float32(hidden) @ random.standard_normal((12, 384), np.float32)
x += random.standard_normal(x.shape, np.float32)
query = Query(
    pool=x,
    labelled=np.arange(40),
    labels=y[:40],
    count=100,
    n_classes=10,
    seed=0,
    device="cpu",
    features=x.copy,
    probabilities=lambda: random.dirichlet(np.ones(10), len(x)),
)
with tempfile.TemporaryDirectory() as cache, threadpool_limits(1):
    os.environ["DATAEFF_CACHE"] = cache
    for turn in ("first", "next"):
        report(f"consensus on 2,000, {turn} trial", trial, Consensus(), x[:2000])
    report("the graph", PoolGraph.of, x)
    for head in (Poisson(), Consensus(), GraphHead()):
        for turn in ("first", "next"):
            report(f"{type(head).__name__}, {turn} trial", trial, head, x)
    for selector in (Badge(), ProbCover(), Herding(), UnsureHerding()):
        report(type(selector).__name__, selector.choose, query)
