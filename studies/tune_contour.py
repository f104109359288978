"""Scores changes to the settings of `contour`, as in `python studies/tune_contour.py blur=1.0 power=0.5`.

It uses MNIST's training images and Omniglot's background alphabets; no test set is read. To stay quick,
it makes fewer distorted copies than the learner does.
"""

import sys

import attrs
import numpy as np
import torch

from dataeff_contour.model import ContourModel
from dataeff_contour.settings import Settings
from dataeff_core import Task
from dataeff_core.base.spec import parse
from dataeff_mnist import Mnist
from dataeff_omniglot import Omniglot
from dataeff_protocols.alphabets import characters_by_alphabet

DRAWS_AND_COPIES = {1: (12, 300), 5: (5, 600), 40: (3, 1200)}
random = np.random.RandomState(1)
mnist, omniglot = Mnist().load().train, Omniglot(105).load()
held_out = mnist.select(slice(50_000, 53_000)).for_learner()


def draw(per_class):
    rows = [random.permutation(np.flatnonzero(mnist.labels[:50_000] == c))[:per_class] for c in range(10)]
    return mnist.select(np.concatenate(rows)).for_learner()


def one_shot_run(alphabet):
    """One drawer's 20 characters as examples, and five other drawers' as queries."""
    first_rows, drawers = 20 * random.permutation(alphabet)[:20, None], random.permutation(20)
    parts = drawers[:1], drawers[1:6]
    return [omniglot.train.select((first_rows + part).ravel()).renumbered().for_learner() for part in parts]


draws = [([draw(size) for _ in range(count)], copies) for size, (count, copies) in DRAWS_AND_COPIES.items()]
runs = [
    one_shot_run(alphabet) for alphabet in characters_by_alphabet(omniglot.classes) if len(alphabet) >= 20
]


def errors(settings):
    def model(train, copies):
        return ContourModel(
            Task(train, None, int(train.labels.max()) + 1), attrs.evolve(settings, copies=copies)
        )

    features = torch.tensor(model(held_out, 0).features(held_out.images))
    for trains, copies in draws:
        answers = [model(train, copies).regression.scores(features).argmax(1).numpy() for train in trains]
        yield np.mean(np.array(answers) != held_out.labels)
    yield np.mean([model(shown, 240).predict(asked.images) != asked.labels for shown, asked in runs])


print("error (%) on MNIST at", list(DRAWS_AND_COPIES), "per class, and on Omniglot")
for change in ["", *sys.argv[1:]]:
    found = errors(Settings(**parse(f"settings({change})")[0].params))
    print(change or "as they are", *(f"{100 * error:.2f}" for error in found), flush=True)
