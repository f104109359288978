"""Measures what docs/trust.md reports: the interval of assess, --precision, review and unfamiliar items.

Usage: python studies/trust.py FOLDER [PART ...], with the parts walks, precision, review, review_with_pool
and unfamiliar. FOLDER keeps the features of each task's training pool as NAME.npz; missing ones are computed.
"""

import itertools
import logging
import sys
from pathlib import Path

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import dataeff_core as dataeff
from dataeff_core.catalog import Catalog
from dataeff_core.contract.items import prepared
from dataeff_own_data.assessing.winner import Expected

IMAGES, TEXTS, TABLES = "backbone(size=112)", "sentences", "raw"
TASKS = {"eurosat": IMAGES, "cifar10": IMAGES, "pneumonia": IMAGES, "ag-news": TEXTS, "trec": TEXTS}
TASKS |= {"sst2": TEXTS, "letter": TABLES, "adult": TABLES}
WALKED = ("eurosat", "ag-news", "adult", "cifar10", "trec", "letter")
POOL, DRAWS, WALKS, ROUNDS = 800, 12, 8, (20, 40, 60, 80)


def entry(kind, text):
    return Catalog().choose(kind, text)[0].instance


def features(name):
    if not (path := Path(sys.argv[1], f"{name}.npz")).exists():
        train = entry("dataset", name).load().train
        train = train.select(np.random.RandomState(0).permutation(len(train))[:3000])
        np.savez(
            path,
            x=entry("learner", TASKS.get(name, TEXTS)).encode(prepared(train.items), "cpu"),
            y=train.labels,
        )
    with np.load(path) as file:
        return file["x"], file["y"]


def learner(name):
    return "raw(head=kernel)" if TASKS[name] == TABLES else "kernel"


def split(name, seed):
    """Return a pool and its labels, and fresh items with theirs."""
    x, y = features(name)
    pool, fresh = np.split(np.random.RandomState(seed).permutation(len(y))[: POOL + 1500], [POOL])
    return x[pool], y[pool], x[fresh], y[fresh]


def precision_of_sure(model, x, y, precision):
    """Return the share that is marked sure, and whether the precision holds among those."""
    rows = model.rows(x, precision=precision).to_frame()
    hits = (rows["label"] == y)[rows["sure"]]
    return rows["sure"].mean(), hits.empty or hits.mean() >= precision


def walk(name, seed):
    """Yield, at 60 and 200 labels: the error of the estimate, whether it covers, and its width."""
    x, y, new, truth = split(name, seed)
    chosen_by = np.full(POOL, "", object)
    data = dataeff.as_data(x)
    for count in ROUNDS:
        # Every other walk takes margin, whose labels are the hardest.
        for row in dataeff.suggest(data, learner(name), "margin" if seed % 2 else None, count, seed=seed):
            chosen_by[row["item"] - 1] = row["chosen_by"]
        data = dataeff.as_data(x, np.where(chosen_by != "", y, None), chosen_by=chosen_by)
        if (size := np.sum(chosen_by != "")) in (60, 200):
            model = dataeff.fit(data, learner(name), seed=seed)
            real = balanced_accuracy_score(truth, model.predict(new))
            if expected := Expected.of(model.held_out(), len(model.classes)):
                low, high = expected.interval()
                holds = precision_of_sure(model, new, truth, 0.9) if size == 200 else (np.nan, np.nan)
                yield size, expected.score - real, low <= real <= high, high - low, *holds


def walks():
    print("task, labels: walks with a figure, bias, coverage, width; at precision 0.9: share sure, holds")
    for name in WALKED:
        found = np.array([row for seed in range(WALKS) for row in walk(name, seed)], float)
        for size in np.unique(found[:, 0]):
            rows = found[found[:, 0] == size, 1:]
            print(name, int(size), len(rows), (100 * rows.mean(0)).round(1), flush=True)


def precision():
    print("task: with 400 random labels at precision 0.95, the share marked sure, and how often it holds")
    for name in TASKS:
        found = []
        for seed in range(DRAWS):
            x, y, new, truth = split(name, seed)
            model = dataeff.fit(dataeff.as_data(x[:400], y[:400]), learner(name), seed=seed)
            found.append(precision_of_sure(model, new, truth, 0.95))
        print(name, (100 * np.mean(found, 0)).round(1), flush=True)


def ten_per_class(y, random):
    return np.concatenate([random.permutation(np.flatnonzero(y == label))[:10] for label in np.unique(y)])


def review():
    print("task: with a tenth of 10 labels per class wrong, the share of as many suspects that are wrong")
    for name in TASKS:
        (x, y), found = features(name), []
        for seed in range(DRAWS):
            rows = (random := np.random.RandomState(seed)).permutation(ten_per_class(y, random))
            labels, count = y[rows], len(rows) // 10
            labels[:count] = (labels[:count] + random.randint(1, y.max() + 1, count)) % (y.max() + 1)
            suspects = dataeff.review(dataeff.as_data(x[rows], labels), learner(name), count, seed=seed)
            found.append(np.mean([row["item"] <= count for row in suspects]))
        print(name, round(100 * np.mean(found), 1), flush=True)


def review_with_pool():
    print("task: the same with the rest of 1,200 items as a pool, under kernel and under consensus")
    for name in ("banking77", "eurosat", "cifar10", "ag-news"):
        x, y = features(name)
        x, y, found = x[y < 30][:1200], y[y < 30][:1200], {"kernel": [], "consensus": []}
        for head, seed in itertools.product(found, range(3 if name == "banking77" else 5)):
            rows = (random := np.random.RandomState(seed)).permutation(ten_per_class(y, random))
            labels, count = y[rows], len(rows) // 10
            labels[:count] = (labels[:count] + random.randint(1, y.max() + 1, count)) % (y.max() + 1)
            rest = np.setdiff1d(np.arange(len(y)), rows)
            data = dataeff.as_data(x[np.r_[rows, rest]], [*labels.tolist(), *[None] * len(rest)])
            found[head].append(
                np.mean([row["item"] <= count for row in dataeff.review(data, head, count, seed=seed)])
            )
        print(name, {head: round(100 * np.mean(shares)) for head, shares in found.items()}, flush=True)


def unfamiliar():
    print("task: at 10 labels per class, the AUROC, and the shares of strange and usual items flagged")

    def measure(x, y, new, is_strange, name):
        rows = dataeff.fit(dataeff.as_data(x, y), name).rows(new).to_frame()
        flags = rows["unfamiliar"]
        return roc_auc_score(is_strange, rows["novelty"]), flags[is_strange].mean(), flags[~is_strange].mean()

    (x, y), random, found = features("eurosat"), np.random.RandomState(0), []
    for label in np.unique(y):
        rows = ten_per_class(y, random)
        rest, rows = np.setdiff1d(np.arange(len(y)), rows), rows[y[rows] != label]
        found.append(measure(x[rows], y[rows], x[rest], y[rest] == label, "nearest-mean"))
    print("eurosat, each class withheld in turn", np.mean(found, 0).round(3), flush=True)
    data = entry("dataset", "clinc150").load()
    train = data.train.select(ten_per_class(data.train.labels, random))
    new = [*random.permutation(data.test.items)[:1500], *data.extras["out_of_scope"].items]
    found = measure(
        train.items, train.labels, new, np.arange(len(new)) >= 1500, "sentences(head=nearest-mean)"
    )
    print("clinc150, out of scope", np.round(found, 3))


if __name__ == "__main__":
    logging.getLogger("dataeff").setLevel(logging.ERROR)
    parts = {part.__name__: part for part in (walks, precision, review, review_with_pool, unfamiliar)}
    for part in sys.argv[2:] or parts:
        parts[part]()
