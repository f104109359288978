"""Scores the heads for frozen features on a held-out fifth of a training pool. No test image is used.

Usage: python studies/tune_heads.py DATASET LEARNER [IMAGES]
"""

import sys

import attrs
import numpy as np
from tabulate import tabulate

from dataeff_core import Bench, FrozenLearner, Samples
from dataeff_core.catalog import Catalog
from dataeff_core.contract.metrics import balanced_accuracy
from dataeff_core.frozen.learner import Encoding

SIZES, REPEATS = (1, 2, 5, 10, 20, 50), 6


@attrs.frozen
class AsGiven(FrozenLearner):
    keeps_features = False

    def encode(self, images, device):
        return images


def split(features, labels):
    everything = Samples(features, labels).select(np.random.RandomState(0).permutation(len(labels)))
    cut = min(1500, len(labels) // 5)
    return everything.select(slice(cut, None)), everything.select(slice(cut))


def draw(pool, per_class, repeat):
    random = np.random.RandomState(repeat)
    rows = [random.permutation(np.flatnonzero(pool.labels == c))[:per_class] for c in np.unique(pool.labels)]
    return pool.select(np.concatenate(rows))


def accuracy(head, pool, held_out, per_class):
    fits = (
        Bench(AsGiven(head=head)).fit(draw(pool, per_class, n), unlabelled=pool.images)
        for n in range(REPEATS)
    )
    return 100 * np.mean([balanced_accuracy(held_out.labels, fitted.predict(held_out)) for fitted in fits])


if __name__ == "__main__":
    [dataset], [learner] = Catalog().choose("dataset", sys.argv[1]), Catalog().choose("learner", sys.argv[2])
    train = (
        dataset.instance.load().train.select(slice(int(sys.argv[3]) if sys.argv[3:] else None)).for_learner()
    )
    parts = split(Encoding.of(learner.instance, "cpu", train.images).features(train.images), train.labels)
    rows = [
        [head, *(accuracy(head, *parts, size) for size in SIZES)] for head in ("probe", "kernel", "graph")
    ]
    print(tabulate(rows, ["per class", *SIZES], floatfmt=".1f"))
