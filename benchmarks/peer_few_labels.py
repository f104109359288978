"""Times `poisson` beside graphlearning, and the selectors beside scikit-activeml, on the same features.

Usage: python benchmarks/peer_few_labels.py FEATURES.npz [ITEMS]    The file has x and y. It gives CPU times.
"""

import os
import sys
import tempfile
import time
import warnings

import graphlearning
import numpy as np
from skactiveml import pool as peers
from skactiveml.classifier import SklearnClassifier
from sklearn.linear_model import LogisticRegression
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from dataeff_core import Query, Samples, Task
from dataeff_heads import Poisson
from dataeff_heads.poisson import solve
from dataeff_heads.pool_graph import PoolGraph
from dataeff_selectors import Badge, Entropy, Herding, ProbCover
from dataeff_selectors.coverage import directions

FIRST, COUNT, DRAWS = 20, 50, 5


def timed(function, *arguments, **options):
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def poisson(x, y):
    """Yield rows for the graph and for a trial. The peer searches our points, and by its exact method."""
    PoolGraph.of(x[:50])  # loads the libraries
    graph, ours = timed(PoolGraph.of, x)
    found, theirs = timed(graphlearning.weightmatrix.knnsearch, graph.arrays["points"], 11, method="kdtree")
    yield "the graph", ours, theirs, None, None
    edges, truth, rows = graphlearning.weightmatrix.knn(None, 10, knn_data=found), y[graph.kept], []
    for seed in range(DRAWS + 1):  # the first warms up
        known = graphlearning.trainsets.generate(truth, rate=2, seed=seed)
        task = Task(Samples(x[graph.kept[known]], truth[known]), None, y.max() + 1, unlabelled=x)
        mine, ours = timed(lambda task: Poisson().fit(task).predict(x), task)
        peer, theirs = timed(graphlearning.ssl.poisson(edges).fit_predict, known, truth[known])
        seeds = np.zeros((len(truth), y.max() + 1), np.float32)
        seeds[known, truth[known]] = 1
        (potentials, _), solving = timed(solve, graph, seeds)
        solved = [solving, theirs, np.mean(potentials.argmax(1) == truth), np.mean(peer == truth)]
        rows.append([solved, [ours, theirs, np.mean(mine == y), np.mean(peer == truth)]])
    solved, whole = np.mean(rows[1:], 0)
    yield "poisson, solving", *solved
    yield "poisson, and placing all items anew", *whole


def selectors(x, y):
    """Yield a row for each selector, with the accuracy of logistic regression on what it chose."""
    points, first = directions(x), np.arange(FIRST)
    labels = np.where(np.arange(len(y)) < FIRST, y, np.nan)
    model = SklearnClassifier(LogisticRegression(C=100), classes=np.unique(y)).fit(points, labels)
    with_model = {"clf": model, "fit_clf": False}
    query = Query(
        pool=points,
        labelled=first,
        labels=y[first],
        count=COUNT,
        n_classes=y.max() + 1,
        seed=0,
        device="cpu",
        features=points.copy,
        probabilities=lambda: model.predict_proba(points),
    )

    def accuracy(rows):
        rows = np.append(first, rows)
        return LogisticRegression(C=100).fit(points[rows], y[rows]).score(points, y)

    for selector, peer, options in (
        (Entropy(), peers.UncertaintySampling("entropy", random_state=0), with_model),
        (Badge(), peers.Badge(random_state=0), with_model),
        (ProbCover(), peers.ProbCover(int(y.max()) + 1, np.arange(0.05, 2, 0.05), random_state=0), {}),
        (Herding(), peers.MaxHerding(metric_dict={"gamma": 1}, random_state=0), {}),
    ):
        mine, ours = timed(selector.choose, query)
        chosen, theirs = timed(peer.query, points, labels, batch_size=COUNT, **options)
        yield type(selector).__name__.lower(), ours, theirs, accuracy(mine), accuracy(chosen)


if __name__ == "__main__":
    with np.load(sys.argv[1]) as stored:
        x, y = (stored[name][: int(sys.argv[2]) if sys.argv[2:] else 2000] for name in "xy")
    with (
        tempfile.TemporaryDirectory() as cache,
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore"),
    ):
        os.environ["DATAEFF_CACHE"] = cache
        rows = [(*row, row[2] / row[1]) for rows in (poisson, selectors) for row in rows(np.float32(x), y)]
    print(tabulate(rows, ["", "ours, s", "peer, s", "our accuracy", "peer's", "speed-up"], floatfmt=".3f"))
