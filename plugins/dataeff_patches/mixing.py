"""Weights for the kernels of all blocks and invariances, from leave-one-out scores.

A hard choice among kernels is mostly noise with few labels. Here the weights move smoothly away from their
starting values, as far as the labels pull them.
"""

from collections.abc import Sequence

import attrs
import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor
from torch.nn.functional import cross_entropy

from dataeff_core import Array
from dataeff_patches.regression import leave_one_out, regression_system, targets_of
from dataeff_patches.settings import Settings
from dataeff_patches.symmetry import INVARIANCES, folded_parts

_STEPS = 10
_LARGEST_CHANGE = 6.0
"""Of a logarithm. It keeps the system well conditioned where the classes are fully apart."""


@attrs.frozen(eq=False)
class Mixture:
    """`weights` are by block and invariance. Scores times `sharpness` are calibrated logits."""

    weights: Tensor
    ridge: float
    sharpness: float


def gram_matrices(blocks: Sequence[Tensor], orders: Sequence[Tensor]) -> Tensor:
    """(blocks, invariances, N, N), on the CPU."""
    grams = torch.empty(len(blocks), len(INVARIANCES), len(blocks[0]), len(blocks[0]))
    for of_block, block, order in zip(grams, blocks, orders, strict=True):
        for gram, part in zip(of_block, folded_parts(block, order), strict=True):
            gram.copy_(part @ part.T)
    return grams


def fit_mixture(grams: Tensor, labels: Tensor, shares: Sequence[float], settings: Settings) -> Mixture:
    """Minimizes the leave-one-out log loss, under a Gaussian prior on the logarithms of the weights."""
    n_classes = int(labels.max()) + 1
    targets, counts = targets_of(labels, n_classes), labels.bincount()[labels]
    # Classes count alike. The only image of its class cannot be recognized once left out, so it has no vote.
    votes = (counts > 1) / counts * len(labels) / n_classes
    variances = grams.diagonal(dim1=2, dim2=3).mean(2) - grams.mean((2, 3)) + 1e-3
    start = torch.outer(torch.tensor(shares), torch.tensor(settings.invariances))
    sizes = [*start.shape, 1, 1]

    def changed(logarithms: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        factors = logarithms.clamp(-_LARGEST_CHANGE, _LARGEST_CHANGE).exp()
        by_block, by_invariance, ridge, sharpness = factors.split(sizes)
        weights = start * torch.outer(by_block, by_invariance)
        return (
            weights / weights.sum() / variances,
            settings.ridge * ridge.sqrt(),
            settings.sharpness * sharpness,
        )

    def loss_and_gradient(point: Array) -> tuple[float, Array]:
        logarithms = torch.tensor(point, dtype=torch.float32, requires_grad=True)
        with torch.enable_grad():
            weights, ridge, sharpness = changed(logarithms)
            scores = leave_one_out(regression_system(torch.tensordot(weights, grams), labels, ridge), targets)
            loss = votes @ cross_entropy(sharpness * scores, labels, reduction="none")
            loss = loss + settings.prior_strength * logarithms.square().sum() / 2
            [gradient] = torch.autograd.grad(loss, logarithms)
        return loss.item(), gradient.double().numpy()

    best = minimize(
        loss_and_gradient, np.zeros(sum(sizes)), jac=True, method="L-BFGS-B", options={"maxfun": _STEPS}
    )
    weights, ridge, sharpness = changed(torch.tensor(best.x, dtype=torch.float32))
    return Mixture(weights, float(ridge), float(sharpness))
