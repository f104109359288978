"""Puts a user's samples together as a dataset, cutting a test set where they have none."""

from collections.abc import Sequence

import attrs
import numpy as np

from dataeff_core import Array, Data, InputError, Samples
from dataeff_core.data import group_members, stream

TEST_SHARE = 0.25


def assemble(classes: Sequence[str], splits: dict[str, Samples], fingerprint: str) -> Data:
    train, test = splits["train"], splits.get("test")
    if len(classes) < 2:
        raise InputError(f"The data needs two or more classes, and has only {list(classes)}.")
    if test is None:
        is_test = _carve(train, len(classes))
        train, test = (
            attrs.evolve(train.select(side), rows=np.arange(side.sum())) for side in (~is_test, is_test)
        )
    for label in np.setdiff1d(np.arange(len(classes)), train.labels):
        raise InputError(f"The class {classes[label]!r} has no training image.")
    if not test:
        raise InputError(
            "No test set can be cut off: each class needs two or more images, of different groups."
        )
    return Data(
        classes,
        train,
        test,
        splits.get("validation"),
        carved_test="test" not in splits,
        fingerprint=fingerprint,
    )


def _carve(samples: Samples, n_classes: int) -> Array:
    """A fixed stratified split. A group goes to the test side if its classes come nearer their share."""
    members = group_members(samples)
    totals = np.bincount(samples.labels, minlength=n_classes)
    wanted, taken = np.maximum(1, TEST_SHARE * totals), np.zeros(n_classes)
    is_test = np.zeros(len(samples), bool)
    for group in stream("test split").permutation(len(members)):
        labels, counts = np.unique(samples.labels[members[group]], return_counts=True)
        before, after = taken[labels], taken[labels] + counts
        change = (abs(after - wanted[labels]) - abs(before - wanted[labels])) / wanted[labels]
        if np.all(after < totals[labels]) and (change.sum() < 0 or not before.all()):
            taken[labels], is_test[members[group]] = after, True
    return is_test
