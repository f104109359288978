"""Chooses the labels that leave a Gaussian process least unsure of the whole pool."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, DataInfo, Query, Samples
from dataeff_core.contract import item_keys
from dataeff_numbers.batches import sample_rows
from dataeff_numbers.kernel import Kernel, tuned_kernel
from dataeff_numbers.posterior import MOST_LANDMARKS, conditioned
from dataeff_numbers.space import Space
from dataeff_tables.number_labels import Examples

_CANDIDATES, _PICKS_PER_ROUND = 1024, 256
"""Each round picks from a new random sample, which also stands for the pool. That bounds time and memory."""


@attrs.frozen
class VarianceReduction:
    """Label the items that teach a Gaussian process the most about all the others.

    Each pick most lowers the process's variance, summed over the pool. It needs no label, and only the
    features of the learner.
    """

    title: ClassVar[str] = "Variance reduction"
    paper: ClassVar[str] = "Cohn, Ghahramani and Jordan (1996), Active Learning with Statistical Models"
    targets: ClassVar[tuple[str, ...]] = ("number",)

    def suits(self, info: DataInfo) -> bool:
        return info.target in self.targets

    def choose(self, query: Query) -> Array:
        features = query.features()
        kernel = _kernel(features, query)
        random = np.random.RandomState(query.seed)
        keys = np.unique(item_keys(features), return_inverse=True)[1]
        known, total = query.labelled, len(query.labelled) + query.count
        while len(known) < total:
            order = random.permutation(len(features))
            candidates = order[~np.isin(order, known)][:_CANDIDATES]
            covariances = _covariances(kernel, features, known, candidates)
            count = min(total - len(known), _PICKS_PER_ROUND)
            picks = _greedy(covariances, kernel.noise, count, keys[candidates], keys[known])
            known = np.concatenate([known, candidates[picks]])
        return known[len(query.labelled) :]


def _kernel(features: Array, query: Query) -> Kernel:
    """Return the kernel that the labels so far suggest."""
    space = Space.of(features, uses_ranks=True)
    if len(np.unique(query.labels)) < 2:
        return Kernel.usual(space)
    examples = Examples.of(Samples(features[query.labelled], query.labels))
    return tuned_kernel(space, examples.vectors, examples.values)


def _covariances(kernel: Kernel, features: Array, known: Array, candidates: Array) -> Array:
    """Return the candidates' covariances once the known rows have labels. Their values do not matter."""
    if not len(known):
        points = kernel.points(features[candidates])
        return kernel.covariances(points, points)
    known = known[sample_rows(len(known), MOST_LANDMARKS)]
    posterior, _ = conditioned(kernel, features[known], np.zeros(len(known)))
    return posterior.covariances(features[candidates])


def _greedy(covariances: Array, noise: float, count: int, keys: Array, known_keys: Array) -> list[int]:
    """Return the candidates that, one by one, most lower the sum of the variances. Copies come last."""
    is_open = np.ones(len(keys), bool)
    is_new = ~np.isin(keys, known_keys)
    picks = []
    for _ in range(count):
        variances = covariances.diagonal().clip(min=0) + noise
        gains = np.einsum("ij,ij->i", covariances, covariances) / variances
        pick = int(np.where(is_new if is_new.any() else is_open, gains, -1).argmax())
        covariances -= np.outer(covariances[pick], covariances[pick] / variances[pick])
        is_open[pick] = False
        is_new &= keys != keys[pick]
        picks.append(pick)
    return picks
