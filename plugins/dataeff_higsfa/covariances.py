"""Streams the two covariances of the graph that joins patches of one class at one position.

With edge weights 1/(class size), the graph's difference covariance is twice the covariance around each
(class, position) mean, so no graph is built. Sums are float64: the eigenproblem needs the small eigenvalues.
"""

from collections.abc import Callable

import attrs
import numpy as np
import torch
from torch import Tensor

from dataeff_core import Array

_PATCHES_PER_CHUNK = {"cpu": 1500, "cuda": 100_000}


@attrs.frozen(eq=False)
class Covariances:
    mean: Tensor
    total: Tensor
    within: Tensor


def _gram(rows: Tensor) -> Tensor:
    # NumPy computes only half of a symmetric product; but its threads and torch's would fight for the cores.
    if rows.is_cpu and torch.get_num_threads() == 1:
        array = rows.numpy()
        return torch.from_numpy(array.T @ array)
    return rows.T @ rows


def stream_covariances(images: Tensor, labels: Array, patches_of: Callable[[Tensor], Tensor]) -> Covariances:
    """`patches_of` turns images into float64 patches, (images, positions, dimensions)."""
    _, positions, size = patches_of(images[:1]).shape
    chunk = max(1, _PATCHES_PER_CHUNK[images.device.type] // positions)
    sums = images.new_zeros(size, dtype=torch.float64)
    products, between = sums.new_zeros(size, size), sums.new_zeros(size, size)
    for label in np.unique(labels):
        members = torch.as_tensor(np.flatnonzero(labels == label), device=images.device)
        group_sums = sums.new_zeros(positions, size)
        for rows in members.split(chunk):
            patches = patches_of(images[rows])
            products += _gram(patches.flatten(0, 1))
            group_sums += patches.sum(0)
        between += _gram(group_sums) / len(members)
        sums += group_sums.sum(0)
    count = len(labels) * positions
    mean = sums / count
    return Covariances(mean, products / count - torch.outer(mean, mean), (products - between) / count)
