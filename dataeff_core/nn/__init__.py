"""Toolkit for networks: the one training loop, for any `nn.Module`, with any regularizer."""

from dataeff_core.contract.recipe import Recipe
from dataeff_core.nn.effect import Effect, Setup
from dataeff_core.nn.kernel_ridge import KernelRidge
from dataeff_core.nn.layers import ConvPool
from dataeff_core.nn.loop import fit_network
from dataeff_core.nn.model import NetworkModel, exact_float32, in_batches

__all__ = [
    "ConvPool",
    "Effect",
    "KernelRidge",
    "NetworkModel",
    "Recipe",
    "Setup",
    "exact_float32",
    "fit_network",
    "in_batches",
]
