"""One layer's projection: slow features, filled up with principal components."""

import attrs
import torch
from torch import Tensor

from dataeff_higsfa.covariances import Covariances

_NULL_VARIANCE = 1e-10
"""Directions with less than this share of the largest variance are rounding noise."""
_TIED_DELTA = 1e-5


@attrs.frozen(eq=False)
class Projection:
    weights: Tensor
    """(dimensions, width): the slow features, then the principal components."""
    deltas: Tensor
    """Δ of the slow features that were kept."""


def solve(
    covariances: Covariances, width: int, threshold: float, n_slow: int | None, ridge: float = 0.0
) -> Projection:
    """Solve 2(W + r)v = Δ(C + r)v within the range of C, smallest Δ first."""
    variances, axes = (part.flip(-1) for part in torch.linalg.eigh(covariances.total))
    rank = int((variances > max(_NULL_VARIANCE * float(variances[0]), 1e-14)).sum())
    variances, axes = variances[:rank], axes[:, :rank]
    whiten = axes / (variances + ridge).sqrt()
    within = whiten.T @ covariances.within @ whiten + torch.diag(ridge / (variances + ridge))
    deltas, rotation = torch.linalg.eigh(2 * within)

    n_slow = min(int((deltas <= threshold).sum()) if n_slow is None else n_slow, width, rank)
    n_tied = int((deltas < _TIED_DELTA).sum())
    slow = whiten @ rotation[:, : max(n_slow, n_tied)]
    if n_tied > 1:
        # Few images leave many features with Δ = 0. The shortest weights follow the largest variance.
        tied = slow[:, :n_tied]
        slow[:, :n_tied] = tied @ torch.linalg.eigh(tied.T @ tied)[1]

    n_principal = min(width - n_slow, rank)
    scale = variances[:n_principal].quantile(0.5).sqrt() if n_principal else 1.0
    blank = axes.new_zeros(len(axes), width - n_slow - n_principal)
    weights = torch.cat([slow[:, :n_slow] * scale, axes[:, :n_principal], blank], 1)
    signs = weights.gather(0, weights.abs().argmax(0, keepdim=True)).sign()  # eigh's own are arbitrary
    return Projection(weights * signs, deltas[:n_slow])
