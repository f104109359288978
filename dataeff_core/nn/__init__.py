"""Toolkit for networks: the one training loop, for any `nn.Module`, with any regularizer."""

from dataeff_core.contract.recipe import Recipe, Setup
from dataeff_core.nn.distortions import random_affine
from dataeff_core.nn.effect import Effect, as_probabilities
from dataeff_core.nn.kernel_ridge import KernelRidge
from dataeff_core.nn.loop import fit_network
from dataeff_core.nn.model import NetworkModel, in_batches, logits_of
from dataeff_core.nn.precision import exact_float32

__all__ = [
    "Effect",
    "KernelRidge",
    "NetworkModel",
    "Recipe",
    "Setup",
    "as_probabilities",
    "exact_float32",
    "fit_network",
    "in_batches",
    "logits_of",
    "random_affine",
]
