"""CPU time of `assess`, `review` and a saved model at large sizes, from an empty cache.

Usage: python benchmarks/own_models.py [rows] [classes] [images]
"""

import logging
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image

import dataeff_core as dataeff
from dataeff_core.catalog import Catalog


def timed(call, *arguments, **options):
    started = time.process_time()
    result = call(*arguments, **options)
    return result, time.process_time() - started


def blobs(count, n_classes, width):
    random = np.random.RandomState(0)
    labels = np.arange(count) % n_classes
    return random.randn(n_classes, width)[labels] * 0.6 + random.randn(count, width), labels


def rows():
    """20 columns and 300 labels. The single trial has no pool, so nearly all the time is the conclusion's."""
    for count in (10_000, 100_000):
        x, labels = blobs(count, 4, 20)
        data = dataeff.as_data(x, np.where(np.arange(count) < 300, labels, None))
        work = {"datasets": {"rows": data}, "learners": "raw(head=consensus)", "registry": f"{count}.json"}
        work |= {"protocols": "cv-curve(sizes=all)", "repeats": 1, "in_process": True, "quiet": True}
        _, seconds = timed(dataeff.run, "assess", **work)
        dataeff.fit(data, out="model.dataeff")
        _, to_load = timed(dataeff.load_model, "model.dataeff")
        kilobytes = Path("model.dataeff").stat().st_size / 1000
        print(f"{count:,} rows: assess {seconds:.1f} s; model {kilobytes:.0f} kB, {to_load:.2f} s")


def classes():
    """Vectors of 64 values, with 10 labels for each class."""
    for n_classes in (100, 250, 500, 1000):
        _, seconds = timed(dataeff.review, dataeff.as_data(*blobs(10 * n_classes, n_classes, 64)))
        print(
            f"review, {n_classes} classes: {seconds:.1f} s, {1000 * seconds / (10 * n_classes):.1f} ms each"
        )


def images():
    """A folder of 300 of EuroSAT's training images."""
    data = Catalog().choose("dataset", "eurosat")[0].instance.load()
    for label, name in enumerate(data.classes):
        Path("tiles", name).mkdir(parents=True)
        for number, image in enumerate(data.train.images[data.train.labels == label][:30]):
            Image.fromarray(image.transpose(1, 2, 0)).save(Path("tiles", name, f"{number}.png"))
    result, seconds = timed(dataeff.run, "assess", datasets="tiles", in_process=True, quiet=True)
    print(f"assess, 300 images: {seconds:.0f} s for {result.trained} trials")
    by_learner = Counter()
    for record in result.records:
        by_learner[record["learner"]["name"]] += record["cpu_seconds"]
    print("fitting, without encoding:", {name: round(seconds) for name, seconds in by_learner.items()})


if __name__ == "__main__":
    logging.getLogger("dataeff").setLevel(logging.ERROR)
    parts = {part.__name__: part for part in (rows, classes, images)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["DATAEFF_CACHE"] = folder
        for name in sys.argv[1:] or parts:
            parts[name]()
