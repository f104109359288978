"""Scores changes to the settings of `patches`, as in `python studies/tune_patches.py shape.atoms=64`.

Each argument is one variant; commas join several changes. It reads training pools alone: draws come from
the first images of each pool, and are scored on the others of these, by balanced accuracy. To stay quick, it
learns the dictionaries once for all draws. Differences below half a point are noise.
"""

import ast
import sys

import attrs
import numpy as np
import torch

from dataeff_cifar import Cifar10
from dataeff_core import balanced_accuracy
from dataeff_eurosat import EuroSat
from dataeff_medmnist import MedMnist
from dataeff_mnist import FashionMnist, Mnist
from dataeff_patches.encoder import Encoder
from dataeff_patches.mixing import fit_mixture, gram_matrices
from dataeff_patches.regression import regression_system, targets_of
from dataeff_patches.settings import Settings

POOLS = {
    "cifar10": (Cifar10(batches=1), 2000),
    "eurosat": (EuroSat(), 1500),
    "pneumonia": (MedMnist("pneumonia"), 1000),
    "breast": (MedMnist("breast"), 546),
    "fashion-mnist": (FashionMnist(), 1500),
    "mnist": (Mnist(), 1500),
}
DRAWS = {2: 16, 10: 16, 50: 5}


def changed(settings, path, value):
    name, _, rest = path.partition(".")
    return attrs.evolve(settings, **{name: changed(getattr(settings, name), rest, value) if rest else value})


def variant(text):
    settings = Settings()
    for change in ast.parse(f"f({text.replace('=', '==')})", mode="eval").body.args:
        settings = changed(settings, ast.unparse(change.left), ast.literal_eval(change.comparators[0]))
    return settings


def accuracies(pool, settings):
    images, labels, n_classes = torch.tensor(pool.images), torch.tensor(pool.labels), pool.labels.max() + 1
    encoder = Encoder(images[: settings.dictionary_images], settings, torch.Generator().manual_seed(0))
    grams = gram_matrices(encoder.blocks(encoder(images)), encoder.orders)

    def accuracy(per_class, random):
        drawn = [random.permutation(np.flatnonzero(pool.labels == c))[:per_class] for c in range(n_classes)]
        rows = np.concatenate(drawn)
        mixture = fit_mixture(grams[:, :, rows[:, None], rows], labels[rows], encoder.shares, settings)
        kernel = torch.tensordot(mixture.weights, grams[:, :, rows])
        system = regression_system(kernel[:, rows], labels[rows], mixture.ridge)
        scores = (kernel + 1).T @ torch.linalg.solve(system, targets_of(labels[rows], n_classes))
        return balanced_accuracy(np.delete(pool.labels, rows), np.delete(scores.argmax(1).numpy(), rows))

    for per_class, count in DRAWS.items():
        random = np.random.RandomState(per_class)
        yield np.mean([accuracy(per_class, random) for _ in range(count)])


pools = {name: data.load().train.select(slice(size)).for_learner() for name, (data, size) in POOLS.items()}
print("accuracy (%) at", list(DRAWS), "per class")
for text in ["", *sys.argv[1:]]:
    print(text or "as they are")
    for name, pool in pools.items():
        print(
            f"  {name:14}", *(f"{100 * value:.1f}" for value in accuracies(pool, variant(text))), flush=True
        )
