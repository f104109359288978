"""Compares settings of `forest` and `sparse-logistic`. No test set is used.

    python studies/tune_tables.py

Labels are drawn from a training pool, and the rest of that pool scores them. Two made-up tables have
many idle columns. The figures are balanced accuracies, averaged over 2, 8 and 24 labels per class.
"""

import numpy as np
from sklearn.datasets import load_breast_cancer, load_wine
from tabulate import tabulate

from dataeff_core import Samples, Task, balanced_accuracy
from dataeff_tables import Adult, Car, Forest, Heart, SparseLogistic

LEARNERS = [
    *(Forest(columns=columns) for columns in (None, 2, 1000)),
    *(SparseLogistic(penalty=penalty) for penalty in (0.1, 0.3, 0.6)),
    *(SparseLogistic(l1_ratio=ratio) for ratio in (0.0, 1.0)),
]


def tables():
    for dataset in (Adult(), Car(), Heart()):
        pool = dataset.load().train.select(slice(1200))
        yield type(dataset).__name__, pool.items, pool.labels
    yield "cancer", *load_breast_cancer(return_X_y=True)
    yield "wine", *load_wine(return_X_y=True)
    noise = np.random.RandomState(0).randn(800, 30)
    yield "a sum", noise[:, 1:], (noise[:, 1] + 0.7 * noise[:, 2] + 0.5 * noise[:, 0] > 0).astype(int)
    yield "two limits", noise[:, :12], ((noise[:, 0] > -0.5) & (noise[:, 1] < 0.5)).astype(int)


def score(learner, vectors, labels, per_class, seed):
    order = np.random.RandomState(seed).permutation(len(labels))
    drawn = np.concatenate([order[labels[order] == label][:per_class] for label in np.unique(labels)])
    rest = np.setdiff1d(order, drawn)
    model = learner.fit(Task(Samples(vectors[drawn], labels[drawn]), None, labels.max() + 1, seed))
    return 100 * balanced_accuracy(labels[rest], model.predict(vectors[rest]))


if __name__ == "__main__":
    columns = {"learner": LEARNERS}
    for name, *table in tables():
        columns[name] = [
            np.mean([score(learner, *table, size, seed) for size in (2, 8, 24) for seed in range(4)])
            for learner in LEARNERS
        ]
    print(tabulate(columns | {"mean": np.mean(list(columns.values())[1:], 0)}, "keys", floatfmt=".1f"))
