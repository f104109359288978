"""Whether the validation loss has risen, judged on as few images as settle it."""

import copy
import math

import attrs
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from dataeff_core.nn import logits_of

_STEP = 500
_STANDARD_ERRORS = 3.5


@attrs.define
class _Scored:
    """Weights, and their losses on the first images."""

    weights: dict[str, Tensor]
    losses: Tensor


class QuickRises:
    """A sequential paired test. Where no part of the set settles the sign, all of it does."""

    def __init__(self, network: nn.Module, images: Tensor, labels: Tensor, batch_size: int) -> None:
        self._network, self._images, self._labels, self._batch_size = network, images, labels, batch_size
        # The set may be sorted by class.
        self._order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
        self._last: _Scored | None = None

    def has_risen(self) -> bool:
        """Since the previous call."""
        now = _Scored(copy.deepcopy(self._network.state_dict()), self._images.new_empty(0))
        before, self._last, total = self._last, now, len(self._labels)
        if before is None:
            return False
        for count in (*range(_STEP, total, _STEP), total):
            changes = self._losses(now, count) - self._losses(before, count)
            if count == total or _settles(changes, total):
                break
        self._network.load_state_dict(now.weights)
        return bool(changes.mean() > 0)

    def _losses(self, scored: _Scored, count: int) -> Tensor:
        if len(rows := self._order[len(scored.losses) : count]):
            self._network.load_state_dict(scored.weights)
            logits = logits_of(self._network, self._images[rows], self._batch_size)
            more = cross_entropy(logits, self._labels[rows], reduction="none")
            scored.losses = torch.cat([scored.losses, more])
        return scored.losses[:count]


def _settles(changes: Tensor, total: int) -> bool:
    """The standard error is that of a sample without replacement."""
    error = changes.std() * math.sqrt(1 / len(changes) - 1 / total)
    return bool(changes.mean().abs() > _STANDARD_ERRORS * error)
