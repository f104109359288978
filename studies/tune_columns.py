"""Scores how `columns` weighs a text against other columns, on rows of the training pools alone.

Each table has 300 rows, of which a few are labelled and the rest are predicted under `consensus`.
`python studies/tune_columns.py priors` also tries other priors.
"""

import json
import sys
from unittest import mock

import numpy as np
from tabulate import tabulate

from dataeff_core import Samples, Task
from dataeff_core.catalog import Catalog
from dataeff_tables import column_weights

N_ROWS, N_IDLE, SIZES, REPEATS = 300, 10, (2, 8, 24), 4
CATALOG = Catalog()


def sample(name):
    """Return items and labels from the training pool, with classes of nearly equal size."""
    train = CATALOG.choose("dataset", name)[0].instance.load().train
    order = np.random.RandomState(0).permutation(len(train))
    classes = [label for label in np.unique(train.labels) if np.sum(train.labels == label) > 200]
    rows = np.concatenate(
        [order[train.labels[order] == label][: N_ROWS // len(classes)] for label in classes]
    )
    return train.items[rows], np.unique(train.labels[rows], return_inverse=True)[1]


def as_rows(values, texts):
    return np.array(
        [json.dumps([*row, text]) for row, text in zip(values.tolist(), texts, strict=True)], object
    )


def tables():
    """Yield each table's kind, its rows and labels, and the items that hold only what decides."""
    random = np.random.RandomState(0)
    for name in ("ag-news", "trec"):
        texts, labels = sample(name)
        idle = random.randn(len(texts), N_IDLE)
        yield "a text, and 10 idle numbers", as_rows(idle, texts), labels, as_rows(idle[:, :0], texts)
    news, topics = sample("ag-news")
    for name in ("heart", "adult"):
        values, labels = sample(name)
        yield "a table, and an idle text", as_rows(values, random.permutation(news)), labels, values
    values = random.randn(len(news), 3)
    labels = ((topics == 1) | (values[:, 0] > 0.5)).astype(int)
    yield "a text and one of 3 numbers", as_rows(values, news), labels, as_rows(values[:, :1], news)


def accuracy(items, labels, per_class):
    learner = CATALOG.choose("learner", "columns(head=consensus)")[0].instance
    scores = []
    for seed in range(REPEATS):
        order = np.random.RandomState(seed).permutation(len(labels))
        drawn = np.concatenate([order[labels[order] == label][:per_class] for label in np.unique(labels)])
        rest = np.setdiff1d(order, drawn)
        task = Task(Samples(items[drawn], labels[drawn]), None, labels.max() + 1, unlabelled=items)
        scores.append(np.mean(learner.fit(task).predict(items[rest]) == labels[rest]))
    return 100 * np.mean(scores)


def curves(made, *, only_what_decides=False):
    by_kind = {}
    for kind, rows, labels, deciding in made:
        items = deciding if only_what_decides else rows
        by_kind.setdefault(kind, []).append([accuracy(items, labels, size) for size in SIZES])
    return {kind: " / ".join(f"{x:.0f}" for x in np.mean(found, 0)) for kind, found in by_kind.items()}


def equal_weights(features, labels, sources, variances):
    """A text varies as much as one number."""
    is_text = np.array([source.kind == "text" for source in sources])
    return np.where(is_text, variances[is_text].sum() ** -0.5, 1)


if __name__ == "__main__":
    made = list(tables())
    results = {"only the columns that decide": curves(made, only_what_decides=True)}
    with mock.patch("dataeff_tables.columns.column_weights", equal_weights):
        results["all columns, equally"] = curves(made)
    results["all columns, weighed"] = curves(made)
    if "priors" in sys.argv:
        for name, value in [("OTHER_VARIANCE", 0.03), ("OTHER_VARIANCE", 0.3), ("SHARED_WIDTH", 0)]:
            with mock.patch.object(column_weights, name, value):
                results[f"{name} = {value}"] = curves(made)
    print(tabulate([{"": name, **row} for name, row in results.items()], "keys", "github"))
