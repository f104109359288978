"""Chooses the settings of higsfa-shrunk.

It draws from MNIST's first 50,000 training images and scores on 3,000 others; the test set plays no part.
"""

import numpy as np

from dataeff_core import Task
from dataeff_higsfa.classifiers import RidgeModel
from dataeff_higsfa.network import fit_network
from dataeff_mnist import Mnist

DRAWS = {1: 6, 5: 4, 10: 4, 50: 2, 200: 2}
RIDGES = (0.003, 0.03, 0.3)
NETWORKS = [{"shrinkage": s} for s in (0, 0.3, 0.6, 1, 1.5, 3)] + [
    {"shrinkage": 1, "slow_features": (25, 16)}
]

pool = Mnist().load().train
held_out = pool.select(slice(50_000, 53_000)).for_learner()
random = np.random.RandomState(1)


def draw(per_class):
    rows = [random.permutation(np.flatnonzero(pool.labels[:50_000] == c))[:per_class] for c in range(10)]
    return Task(pool.select(np.concatenate(rows)).for_learner(), None, 10)


def accuracies(task, settings):
    network = fit_network(task.train.images, task.train.labels, **settings)
    features = network.features(held_out.images)
    return [
        np.mean(RidgeModel(network, task, ridge)._classify(features) == held_out.labels) for ridge in RIDGES
    ]


tasks = [[draw(per_class) for _ in range(count)] for per_class, count in DRAWS.items()]
print("accuracy at", list(DRAWS), "per class")
for settings in NETWORKS:
    means = np.array([np.mean([accuracies(task, settings) for task in draws], 0) for draws in tasks])
    for ridge, row in zip(RIDGES, means.T, strict=True):
        print(settings, f"ridge={ridge}", (100 * row).round(1), flush=True)
