"""Samples that must stay together."""

import numpy as np

from dataeff_core.base.errors import InputError
from dataeff_core.contract.samples import Array, Samples


def group_members(samples: Samples) -> list[Array]:
    """The places of each group's samples, by the group's name. Without groups, each sample is one."""
    names = np.arange(len(samples)) if samples.groups is None else samples.groups
    numbers = np.unique(names, return_inverse=True)[1]
    return np.split(np.argsort(numbers, kind="stable"), np.cumsum(np.bincount(numbers))[:-1])


def deal_folds(samples: Samples, folds: int, random: np.random.RandomState) -> Array:
    """Return each sample's fold. Each group, largest first, goes to the fold with least of its classes."""
    members = group_members(samples)
    if len(members) < folds:
        raise InputError(f"The data has {len(members)} groups, fewer than the {folds} folds.")
    strata = samples.strata
    totals = np.bincount(strata)
    held = np.zeros((folds, len(totals)), np.int64)
    fold_of = np.empty(len(samples), np.int64)
    for group in sorted(random.permutation(len(members)), key=lambda g: -len(members[g])):
        labels = strata[members[group]]
        crowding = (held[:, labels] * 2**40 // totals[labels] ** 2).sum(1)
        fold_of[members[group]] = fold = np.lexsort((held.sum(1), crowding))[0]
        np.add.at(held[fold], labels, 1)
    return fold_of
