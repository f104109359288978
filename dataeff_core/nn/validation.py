"""What the training loop learns from the validation set: when to stop, and which weights to keep."""

import copy
import heapq
import math

import attrs
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from dataeff_core.contract.recipe import Recipe
from dataeff_core.nn.model import inference_batch_size, logits_of

_BYTES_OF_CANDIDATES = 2**28


@attrs.define(order=True)
class _Candidate:
    """Weights, and their errors on the images scored so far. Of equals, the earlier comes first."""

    errors: int
    number: int
    weights: dict[str, Tensor] = attrs.field(order=False)
    scored: int = attrs.field(default=0, order=False)


class Validation:
    def __init__(
        self,
        network: nn.Module,
        recipe: Recipe,
        images: Tensor,
        labels: Tensor,
        batch_size: int | None = None,
    ) -> None:
        self._network, self._recipe, self._images, self._labels = network, recipe, images, labels
        self._batch_size = batch_size or inference_batch_size(images)
        self._last_loss = math.inf
        self._logits: Tensor | None = None  # of the weights that the network has now, if known
        self._rises = self._checks = 0
        self._candidates: list[_Candidate] = []
        test = recipe.rise_test
        self._quick = test(network, images, labels, self._batch_size) if test else None

    def says_stop(self) -> bool:
        self._checks += 1
        self._logits = None
        if self._recipe.keep_best:
            self._add_candidate()
        if not self._recipe.rises:
            return False
        if self._rises < self._recipe.rises:  # after that, training only waits for `min_steps`
            self._rises += self._quick.has_risen() if self._quick else self._has_risen()
        return self._rises >= self._recipe.rises

    def restore_best(self) -> None:
        """Call it straight after the last `says_stop`."""
        if len(self._candidates) > 1:
            self._drop_all_but_the_best()
        if self._candidates:
            self._network.load_state_dict(self._candidates[0].weights)
            if self._candidates[0].number != self._checks:
                self._logits = None

    def scored(self) -> tuple[Tensor, Tensor] | None:
        """Return the images and their logits, if the restored weights have scored them all."""
        return None if self._logits is None else (self._images, self._logits)

    def _has_risen(self) -> bool:
        before, self._last_loss = self._last_loss, float(cross_entropy(self._current_logits(), self._labels))
        return self._last_loss > before

    def _current_logits(self) -> Tensor:
        if self._logits is None:
            self._logits = logits_of(self._network, self._images, self._batch_size)
        return self._logits

    def _add_candidate(self) -> None:
        weights = copy.deepcopy(self._network.state_dict())
        self._candidates.append(_Candidate(0, self._checks, weights))
        size = sum(tensor.nbytes for tensor in (*self._network.parameters(), *self._network.buffers()))
        if size * len(self._candidates) > _BYTES_OF_CANDIDATES:
            self._drop_all_but_the_best()
            self._network.load_state_dict(weights)

    def _drop_all_but_the_best(self) -> None:
        """Only the candidate with the fewest errors so far is scored further, so the first to finish is best.

        The images that the newest weights find hardest go first: there the others soon show their errors.
        """
        heap, total = self._candidates, len(self._labels)
        logits = self._current_logits()
        heap[-1].errors, heap[-1].scored = int((logits.argmax(1) != self._labels).sum()), total
        order = cross_entropy(logits, self._labels, reduction="none").argsort(descending=True, stable=True)
        heapq.heapify(heap)
        while (leader := heap[0]).scored < total:
            rows = order[leader.scored : leader.scored + 2 * self._batch_size]
            self._network.load_state_dict(leader.weights)
            answers = logits_of(self._network, self._images[rows], self._batch_size).argmax(1)
            leader.errors += int((answers != self._labels[rows]).sum())
            leader.scored += len(rows)
            heapq.heapreplace(heap, leader)
        self._candidates = [leader]
