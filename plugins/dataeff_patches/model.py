"""Fits the encoder, the mixture of kernels and the regression, in that order."""

import math
from collections.abc import Callable

import attrs
import numpy as np
import torch
from torch import Tensor

from dataeff_core import Array, Likeliest, Task
from dataeff_core.nn import in_batches
from dataeff_patches.encoder import Encoder
from dataeff_patches.mixing import fit_mixture, gram_matrices
from dataeff_patches.regression import fit_parts
from dataeff_patches.settings import Settings
from dataeff_patches.symmetry import CELLS, emphasize

_IMAGES_AT_ONCE = 128
_SKETCH_WIDTH = 2048
_UNSEEN_CLASS = 1e-3
"""The probability of a class that has no training image, as a share of an even split."""


@attrs.frozen(eq=False)
class Embedding:
    """Vectors whose inner products are the mixed kernel."""

    encoder: Encoder
    weights: Tensor
    device: str

    def of_grids(self, grids: Tensor) -> Tensor:
        """A symmetric linear map: applied to the regression's weights, it spares the test images."""
        blocks = zip(self.encoder.blocks(grids), self.encoder.orders, self.weights, strict=True)
        return torch.cat([emphasize(*each) for each in blocks], 3).flatten(1)

    def apply(self, compute: Callable[[Tensor], Tensor], images: Tensor) -> Tensor:
        """A function of the images' grids. Those are large, so only a few exist at a time."""
        return in_batches(lambda batch: compute(self.encoder(batch.to(self.device))), images, _IMAGES_AT_ONCE)


@attrs.frozen(eq=False)
class PatchesModel(Likeliest):
    """`readout` and `intercept` give the logits of `classes`, which are those that have training images."""

    embedding: Embedding
    readout: Tensor
    intercept: Tensor
    classes: Array
    n_classes: int
    signs: Tensor

    def probabilities(self, images: Array) -> Array:
        seen = self._logits(images).double().softmax(1).numpy()
        every = np.full((len(images), self.n_classes), _UNSEEN_CLASS / self.n_classes)
        every[:, self.classes] = seen
        return np.asarray(every / every.sum(1, keepdims=True))

    def features(self, images: Array) -> Array:
        """A short sketch of the embedding: sums under random signs keep its inner products on average."""

        def sketch(grids: Tensor) -> Tensor:
            signed = self.embedding.of_grids(grids) * self.signs
            padded = torch.nn.functional.pad(signed, (0, -len(self.signs) % _SKETCH_WIDTH))
            return padded.view(len(grids), -1, _SKETCH_WIDTH).sum(1)

        return self.embedding.apply(sketch, torch.as_tensor(images)).cpu().numpy()

    def _logits(self, images: Array) -> Tensor:
        products = self.embedding.apply(
            lambda grids: grids.flatten(1) @ self.readout, torch.as_tensor(images)
        )
        return (products + self.intercept).cpu()


def fit_patches(task: Task, settings: Settings) -> PatchesModel:
    random = torch.Generator().manual_seed(task.seed)
    classes, numbers = np.unique(task.train.labels, return_inverse=True)
    images, labels = torch.as_tensor(task.train.images), torch.as_tensor(numbers)
    order = _classes_in_turn(labels, random)
    encoder = Encoder(images[order[: settings.dictionary_images]].to(task.device), settings, random)

    rows = order[: settings.mixing_images]
    grids = in_batches(lambda batch: encoder(images[batch].to(task.device)), rows, _IMAGES_AT_ONCE)
    mixture = fit_mixture(
        gram_matrices(encoder.blocks(grids), encoder.orders), labels[rows], encoder.shares, settings
    )
    embedding = Embedding(encoder, mixture.weights, task.device)

    if len(rows) == len(labels):  # all are encoded already
        embedded = iter([in_batches(embedding.of_grids, grids, _IMAGES_AT_ONCE)])
        parts = [rows]
    else:
        parts = _dealt(order, labels, settings.largest_system)
        embedded = (embedding.apply(embedding.of_grids, images[part]) for part in parts)
    del grids
    labelled = ((next(embedded), labels[part].to(task.device)) for part in parts)
    weights, intercept = fit_parts(labelled, len(classes), mixture.ridge)

    as_grids = weights.T.reshape(len(classes), CELLS, CELLS, -1)
    readout = in_batches(embedding.of_grids, as_grids, _IMAGES_AT_ONCE).T * mixture.sharpness
    signs = torch.randint(2, (len(weights),), generator=random).to(task.device) * 2.0 - 1
    return PatchesModel(embedding, readout, intercept * mixture.sharpness, classes, task.n_classes, signs)


def _classes_in_turn(labels: Tensor, random: torch.Generator) -> Tensor:
    """A random order whose every start is balanced. It goes by pairs, which leave-one-out needs."""
    shuffled = torch.randperm(len(labels), generator=random)
    by_class = shuffled[labels[shuffled].argsort(stable=True)]
    ascending = labels[by_class]
    ranks = torch.arange(len(labels)) - torch.searchsorted(ascending, ascending)
    return by_class[(ranks // 2).argsort(stable=True)]


def _dealt(order: Tensor, labels: Tensor, largest: int) -> list[Tensor]:
    """As few parts as can be, each with the same mix of classes."""
    count, by_class = math.ceil(len(order) / largest), order[labels[order].argsort(stable=True)]
    return [by_class[part::count] for part in range(count)]
