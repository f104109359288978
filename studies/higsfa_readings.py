"""Scores the readings of HiGSFA that Hlynsson et al. (2019) allow, on the draws of `mnist-curve`.

Usage: python studies/higsfa_readings.py [REPEATS]

It asks which reading gives the paper's 35.7% at 5 labels per class, and keeps its 75.7% at 10. It scores
on the test set, as the paper does, and so must not choose a default.
"""

import sys
from collections import defaultdict
from unittest import mock

import attrs
import numpy as np
import torch
from tabulate import tabulate
from torch import nn

from dataeff_core import Bench, Recipe, Samples
from dataeff_core.analysis import estimate_mean
from dataeff_core.catalog import Catalog
from dataeff_core.nn import fit_network
from dataeff_higsfa import network, projection

SIZES = (5, 10)
USUAL = Recipe(epochs=100, rises=4)
SOLVERS = {
    "the default": {"_NULL_VARIANCE": projection._NULL_VARIANCE},
    "cut-off at 1e-12 of the largest variance": {"_NULL_VARIANCE": 1e-12},
    "cut-off at 1e-7": {"_NULL_VARIANCE": 1e-7},
    "cut-off at 1e-5": {"_NULL_VARIANCE": 1e-5},
    "ties of Δ left to the solver": {"_TIED_DELTA": -1},
}
CLASSIFIERS = {
    "the weights of the best validation error": (
        attrs.evolve(USUAL, keep_best=True),
        nn.init.xavier_uniform_,
    ),
    "stop at the first rise": (attrs.evolve(USUAL, rises=1), nn.init.xavier_uniform_),
    "at most 50 epochs": (attrs.evolve(USUAL, epochs=50), nn.init.xavier_uniform_),
    "at most 500 epochs": (attrs.evolve(USUAL, epochs=500), nn.init.xavier_uniform_),
    "no early stop": (attrs.evolve(USUAL, rises=None), nn.init.xavier_uniform_),
    "initial weights of 0": (USUAL, nn.init.zeros_),
    "initial weights of deviation 0.1": (USUAL, lambda weights: nn.init.normal_(weights, std=0.1)),
}


def classifier(task, recipe=USUAL, initialize=nn.init.xavier_uniform_):
    def build():
        layer = nn.Linear(task.train.items.shape[1], task.n_classes)
        initialize(layer.weight)
        nn.init.zeros_(layer.bias)
        return layer

    return fit_network(build, task, recipe)


def accuracies(task, test):
    """Yield each reading with its accuracy. The classifiers share the default's features."""
    for name, constants in SOLVERS.items():
        with mock.patch.multiple(projection, **constants):
            fitted = network.fit_network(task.train.items, task.train.labels)
        train, validation, scored = (
            Samples(fitted.features(part.items), part.labels) for part in (task.train, task.validation, test)
        )
        on_features = attrs.evolve(task, train=train, validation=validation)
        for reading, settings in ({name: ()} | (CLASSIFIERS if name == "the default" else {})).items():
            yield reading, np.mean(classifier(on_features, *settings).predict(scored.items) == scored.labels)


@attrs.frozen
class Readings:
    """A learner that notes what each reading scores on the task that the protocol gives it."""

    test: Samples
    scores: dict

    def fit(self, task):
        for reading, accuracy in accuracies(task, self.test):
            self.scores[reading][len(task.train) // task.n_classes].append(100 * accuracy)
        return self

    def predict(self, items):
        return np.zeros(len(items), int)


def interval(values, sign=""):
    found = estimate_mean(dict(enumerate(values)))
    return f"{found.mean:{sign}.1f} ±{np.nan if found.margin is None else found.margin:.1f}"


if __name__ == "__main__":
    torch.set_num_threads(1)
    catalog = Catalog()
    data = catalog.choose("dataset", "mnist")[0].instance.load()
    [protocol] = catalog.choose("protocol", f"learning-curve(per_class={list(SIZES)}, validation=1000)")
    readings = Readings(data.test.for_learner(), defaultdict(lambda: defaultdict(list)))
    for repeat in range(int(sys.argv[1]) if sys.argv[1:] else 10):
        for size in SIZES:
            protocol.instance.run(data, {"per_class": size}, Bench(readings, seed=0, repeat=repeat))
    usual = readings.scores["the default"]
    rows = [
        [reading, *(f"{interval(s[n])} ({interval(np.subtract(s[n], usual[n]), '+')})" for n in SIZES)]
        for reading, s in readings.scores.items()
    ]
    print(tabulate(rows, ["accuracy (%), and its change from the default", *SIZES]))
