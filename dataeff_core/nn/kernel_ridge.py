"""A classifier for fixed features that needs no validation set."""

import math

import torch
from torch import Tensor

_LARGEST_SYSTEM = 10_000
_QUERIES_AT_ONCE = 1024


class KernelRidge:
    """Ridge regression on one-hot labels with the kernel exp(sharpness · (a·b − 1)), for unit vectors.

    A large set is dealt into parts with the same mix of classes, whose scores are summed. So memory stays
    bounded, and time grows linearly.
    """

    def __init__(
        self, features: Tensor, labels: Tensor, n_classes: int, sharpness: float, ridge: float
    ) -> None:
        self._sharpness = sharpness
        self._parts: list[tuple[Tensor, Tensor]] = []
        count, order = math.ceil(len(labels) / _LARGEST_SYSTEM), labels.argsort(stable=True)
        for rows in (order[part::count] for part in range(count)):
            known, targets = features[rows], torch.nn.functional.one_hot(labels[rows], n_classes).float()
            gram = self._kernel(known, known)
            gram.diagonal().add_(ridge)
            factor = torch.linalg.cholesky(gram)
            del gram
            self._parts.append((known, torch.cholesky_solve(targets - targets.mean(0), factor)))

    def scores(self, features: Tensor) -> Tensor:
        def of(queries: Tensor) -> Tensor:
            return torch.stack(
                [self._kernel(queries, known) @ weights for known, weights in self._parts]
            ).sum(0)

        return torch.cat([of(queries) for queries in features.split(_QUERIES_AT_ONCE)])

    def _kernel(self, first: Tensor, second: Tensor) -> Tensor:
        return (first @ second.T).sub_(1).mul_(self._sharpness).exp_()
