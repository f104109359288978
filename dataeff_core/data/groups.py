"""Samples that must stay together."""

import numpy as np

from dataeff_core.contract.samples import Array, Samples


def group_members(samples: Samples) -> list[Array]:
    """The places of each group's samples, by the group's name. Without groups, each sample is one."""
    names = np.arange(len(samples)) if samples.groups is None else samples.groups
    numbers = np.unique(names, return_inverse=True)[1]
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])
