"""Ridge regression on class labels, in which every class counts alike."""

from collections.abc import Iterable

import torch
from torch import Tensor


def regression_system(kernel: Tensor, labels: Tensor, ridge: float | Tensor) -> Tensor:
    """The 1 stands for an intercept. An image of a rare class has a smaller ridge, so it is fitted closer."""
    counts = labels.bincount()[labels].to(kernel)
    system = kernel + 1
    system.diagonal().add_(ridge * counts / counts.mean())
    return system


def targets_of(labels: Tensor, n_classes: int) -> Tensor:
    return torch.nn.functional.one_hot(labels, n_classes) - 1 / n_classes


def leave_one_out(system: Tensor, targets: Tensor) -> Tensor:
    """Each image's scores from the regression on all the others, in closed form."""
    inverse: Tensor = torch.linalg.inv(system)
    return targets - inverse @ targets / inverse.diagonal()[:, None]


def fit_parts(parts: Iterable[tuple[Tensor, Tensor]], n_classes: int, ridge: float) -> tuple[Tensor, Tensor]:
    """The weights and the intercept, from one pass over parts of (features, labels). One part is exact.

    Each part corrects what the parts before it have learned. Since that favours the latest part, the result
    is a mean of the solutions along the way, in which the k-th has the weight k.
    """
    latest = mean = torch.empty(0)
    step = 0
    for features, labels in parts:
        if not step:
            latest, mean = (features.new_zeros(features.shape[1] + 1, n_classes) for _ in range(2))
        step += 1  # noqa: SIM113, since enumerate() would keep the previous part in memory
        errors = targets_of(labels, n_classes) - features @ latest[:-1] - latest[-1]
        factor = torch.linalg.cholesky(regression_system((features @ features.T).double(), labels, ridge))
        dual = torch.cholesky_solve(errors.double(), factor).float()
        latest[:-1].addmm_(features.T, dual)
        latest[-1] += dual.sum(0)
        mean.lerp_(latest, 2 / (step + 1))
        del features, factor  # before the next part is encoded
    return mean[:-1], mean[-1]
