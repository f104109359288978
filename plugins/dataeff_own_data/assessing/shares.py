"""Each class's share of the unlabelled items, by prediction-powered inference (Angelopoulos et al., 2023)."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from dataeff_core import Array
from dataeff_core.analysis import ALPHA, wilson_interval
from dataeff_own_data.applying.held_out import HeldOut


class ClassShare(NamedTuple):
    """A share, with its 95% interval."""

    share: float
    low: float
    high: float


def class_shares(of_pool: Array, held: HeldOut, n_unlabelled: int) -> list[ClassShare]:
    """Return the mean probabilities `of_pool`, corrected by their mean error on the held-out labels.

    `of_pool` is for a random sample of the `n_unlabelled` items.
    """
    n_labels, n_classes = held.probabilities.shape
    errors = (held.labels[:, None] == np.arange(n_classes)) - held.probabilities
    shares = np.clip(of_pool.mean(0) + errors.mean(0), 0, 1)
    shares /= shares.sum()

    _, groups = np.unique(held.groups, return_inverse=True)
    by_group = np.zeros((groups.max() + 1, n_classes))
    np.add.at(by_group, groups, errors - errors.mean(0))
    # One more error than was seen, since a few labels without any do not show that there is none.
    squared_errors = np.square(by_group).sum(0) + 1
    of_errors = squared_errors / n_labels * (1 / n_labels + 1 / n_unlabelled)
    of_sample = of_pool.var(0) * (1 / len(of_pool) - 1 / n_unlabelled)
    variances = of_errors + of_sample

    # Wilson's interval for a plain count of the same variance is skewed as that of a rare class must be.
    smoothed = (n_labels * shares + 1) / (n_labels + 2)
    sizes = smoothed * (1 - smoothed) / variances
    z = stats.t.isf(ALPHA / 2, max(1, len(by_group) - 1))
    return [
        ClassShare(float(share), *wilson_interval(share, size, z))
        for share, size in zip(shares, sizes, strict=True)
    ]
