"""Measures the CPU time and the peak memory of `forest` on 10,000 made-up labels of 500 classes.

Usage: python benchmarks/many_classes.py [TREES]
"""

import resource
import sys
import time

import numpy as np

from dataeff_core import Samples, Task
from dataeff_tables import Forest

CLASSES, LABELS, COLUMNS = 500, 10_000, 20

if __name__ == "__main__":
    forest = Forest(trees=int(sys.argv[1])) if sys.argv[1:] else Forest()
    random = np.random.default_rng(0)
    labels = np.arange(2 * LABELS) % CLASSES
    rows = np.float32(random.normal(size=(CLASSES, COLUMNS))[labels])
    rows += 0.7 * random.standard_normal(rows.shape, np.float32)
    started = time.process_time()
    model = forest.fit(Task(Samples(rows[:LABELS], labels[:LABELS]), None, CLASSES))
    accuracy = np.mean(model.predict(rows[LABELS:]) == labels[LABELS:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts in KiB
    print(f"{forest}: {time.process_time() - started:.1f} s, peak {peak:.2f} GB, accuracy {accuracy:.1%}")
