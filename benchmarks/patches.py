"""The cost of `patches` on one core: `python benchmarks/patches.py`. It takes about three minutes.

The images are made up, in CIFAR-10's shape, since the time does not depend on their content.
"""

import resource
import sys
import time
from collections import Counter

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from dataeff_core import Samples, Task
from dataeff_patches import Patches

TRAINING, TEST = 500, 10_000
LARGE_SETS = (3000, 6000, 12_000)


class Products(TorchDispatchMode):
    """Counts the matrix products, by the shapes of their factors."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        if operation.overloadpacket.__name__ in ("mm", "bmm", "addmm", "addmm_"):
            self.counts[tuple(factor.shape for factor in arguments[-2:])] += 1
        return operation(*arguments, **keywords or {})


def samples(count):
    random, labels = np.random.default_rng(count), np.arange(count) % 10
    images = random.random((count, 3, 32, 32), np.float32)
    images += np.random.default_rng(0).random((10, 3, 32, 32), np.float32)[labels] / 4
    return Samples(images / 1.25, labels)


def fit(train):
    return Patches().fit(Task(train, None, 10))


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def bare_seconds(shapes, count):
    """The same product that many times, on factors and a result that are already in place."""
    first, second = (torch.rand(shape) for shape in shapes)
    result = first @ second
    return seconds(lambda: [torch.matmul(first, second, out=result) for _ in range(count)])


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )


def main():
    torch.set_num_threads(1)
    train, test = samples(TRAINING), samples(TEST)
    fit(samples(20))  # loads the libraries

    def trial():
        fit(train).predict(test.images)

    whole, peak = seconds(trial), peak_gigabytes()
    with Products() as products:
        trial()
    bare = sum(bare_seconds(*item) for item in products.counts.items())
    operations = sum(
        2 * count * first.numel() * second[-1] for (first, second), count in products.counts.items()
    )
    at_best = operations / (10 * 2 * 2048**3) * bare_seconds([(2048, 2048)] * 2, 10)
    print(
        f"A trial of {TRAINING} training and {TEST:,} test images: {whole:.1f} s, peak memory {peak:.2f} GB"
    )
    print(f"Its matrix products alone ({operations / 1e9:.0f} GFLOP): {bare:.1f} s, ratio {whole / bare:.2f}")
    print(
        f"As many operations in large square products: {at_best:.1f} s, ratio {whole / at_best:.2f}",
        flush=True,
    )
    for count in LARGE_SETS:
        spent = seconds(fit, samples(count))
        print(
            f"Fitting {count:6,} images: {spent:5.1f} s, {1000 * spent / count:.1f} ms each, "
            f"peak memory {peak_gigabytes():.2f} GB",
            flush=True,
        )


if __name__ == "__main__":
    main()
