"""Scores heads and selectors against the probe, on held-out parts of training pools. No test item is used.

FOLDER holds each task's features as TASK.npz, with x and y. Those of the standard tasks are made if missing.

    python studies/tune_heads.py FOLDER --heads consensus 'spreading(alpha=0.9)' --condition tail
    python studies/tune_heads.py FOLDER --heads consensus --selectors random herding
"""

import argparse
import functools
from pathlib import Path

import numpy as np
from tabulate import tabulate

from dataeff_core import Query, Samples, Task
from dataeff_core.catalog import Catalog
from dataeff_core.contract.metrics import balanced_accuracy

SIZES, PROBE_SIZES = (1, 2, 4, 8, 16), (1, 2, 4, 8, 16, 32, 64, 128)
ENCODERS = {
    **dict.fromkeys(["mnist", "cifar10", "eurosat", "pneumonia"], "backbone"),
    **dict.fromkeys(["banking77", "trec", "sst2", "ag-news"], "sentences"),
    **dict.fromkeys(["letter", "adult", "car", "heart"], "raw"),
}
CATALOG = Catalog()


def entry(kind, text):
    [choice] = CATALOG.choose(kind, text)
    return choice.instance


@functools.cache
def features(folder, name):
    if not (path := folder / f"{name}.npz").exists():
        train = entry("dataset", name.replace("pneumonia", "medmnist(name=pneumonia)")).load().train
        count = 1800 if ENCODERS[name] == "backbone" else 6000
        part = train.select(np.random.RandomState(0).permutation(len(train))[:count]).for_learner()
        np.savez(path, x=entry("learner", ENCODERS[name]).pool_features(part.items, 2, "cpu"), y=part.labels)
    with np.load(path) as stored:
        return Samples(np.float32(stored["x"]), stored["y"])


def split(samples, condition, seed):
    """Return the items that can be labelled, the pool, and the held-out quarter."""
    random, n_classes = np.random.RandomState(seed), samples.labels.max() + 1
    samples = samples.select(random.permutation(len(samples)))
    held_out, train = samples.select(slice(len(samples) // 4)), samples.select(slice(len(samples) // 4, None))
    pool = train.items
    if condition == "tail":  # the largest class keeps most
        shares = np.geomspace(0.1, 1, n_classes)[np.bincount(train.labels).argsort().argsort()]
        pool = pool[random.rand(len(pool)) < shares[train.labels]]
    if condition == "copies":
        pool = np.tile(pool[: len(pool) // 12], (12, 1))
        pool += np.float32(0.1 * pool.std(0) * random.randn(*pool.shape))
    if condition == "strangers":
        known = np.sort(random.permutation(n_classes)[n_classes // 2 :])
        parts = (part.select(np.isin(part.labels, known)) for part in (train, held_out))
        train, held_out = (Samples(part.items, np.searchsorted(known, part.labels)) for part in parts)
    return train, pool, held_out


def drawn(train, per_class, condition, seed):
    random, n_classes = np.random.RandomState(seed), train.labels.max() + 1
    rows = [random.permutation(np.flatnonzero(train.labels == c))[:per_class] for c in range(n_classes)]
    draw = train.select(np.concatenate(rows))
    turns = random.permutation(len(draw)) + random.randint(5)
    shifts = (condition == "noise") * (turns % 5 == 0) * random.randint(1, n_classes, len(draw))
    return Samples(draw.items, (draw.labels + shifts) % n_classes)


def fitted(head, samples, pool, n_classes):
    return head.fit(Task(samples, None, n_classes, unlabelled=pool))


def trajectory(head, selector, train, seed, sizes=SIZES):
    """Yield the head's model at each size, on the labels that the selector has chosen so far."""
    pool, n_classes, rows = train.items, train.labels.max() + 1, np.zeros(0, int)
    vectors = head.pool_features(pool, n_classes, "cpu") if hasattr(head, "pool_features") else pool
    probabilities = functools.partial(np.full, (len(pool), n_classes), 1 / n_classes)
    for size in sizes:
        query = Query(
            pool=pool,
            labelled=rows,
            labels=train.labels[rows],
            count=min(size * n_classes, len(pool)) - len(rows),
            n_classes=n_classes,
            seed=seed,
            device="cpu",
            features=vectors.copy,
            probabilities=probabilities,
        )
        rows = np.append(rows, selector.choose(query))
        yield (model := fitted(head, train.select(rows), pool, n_classes))
        probabilities = functools.partial(model.probabilities, pool)


def curve(samples, head, selector, condition, repeats, sizes=SIZES):
    """Return the mean balanced accuracy at each size. Fewer classes vary more, so they get more draws."""
    count, scores = samples.labels.max() + 1, []
    for seed in range(
        max(1, repeats // 2) if count > 20 else repeats * (3 if count == 2 else 1 + (count < 7))
    ):
        train, pool, held_out = split(samples, condition, 1000 + seed // 4)
        draws = (drawn(train, size, condition, seed) for size in sizes)
        models = (fitted(head, draw, pool, train.labels.max() + 1) for draw in draws)
        models = trajectory(head, selector, train, seed, sizes) if selector else models
        scores.append([balanced_accuracy(held_out.labels, model.predict(held_out.items)) for model in models])
    return 100 * np.mean(scores, 0)


def labels_saved(scores, probe):
    """Return how many times the labels the probe needs, as a geometric mean. Its curve stops at 128."""
    return 2 ** np.mean(
        np.interp(scores, np.maximum.accumulate(probe), np.log2(PROBE_SIZES)) - np.log2(SIZES)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", default=list(ENCODERS))
    parser.add_argument("--heads", nargs="+", default=["consensus"])
    parser.add_argument("--selectors", nargs="+", default=[""])
    parser.add_argument("--condition", choices=["noise", "tail", "strangers", "copies"])
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args()
    tasks = {name: features(given.folder, name) for name in given.tasks}
    tasks = {name: s for name, s in tasks.items() if given.condition != "strangers" or s.labels.max() > 2}
    sizes = SIZES if given.condition else PROBE_SIZES

    def curves(head, selector="", sizes=SIZES):
        entries = entry("learner", head), selector and entry("selector", selector)
        return np.array([curve(s, *entries, given.condition, given.repeats, sizes) for s in tasks.values()])

    # Selectors compete with labels drawn at random, which do not cover the classes evenly.
    probe, rows = curves("probe", "random" if any(given.selectors) else "", sizes), []
    for head, selector in ((head, selector) for head in given.heads for selector in given.selectors):
        gains = (scores := curves(head, selector)) - probe[:, : len(SIZES)]
        saved = None if given.condition else labels_saved(scores.mean(0), probe.mean(0))
        rows.append([f"{head} {selector}", gains.mean(), saved, *gains.mean(0), *gains.mean(1)])
    print(tabulate(rows, ["gain over the probe", "mean", "saved", *SIZES, *tasks], floatfmt=".1f"))
