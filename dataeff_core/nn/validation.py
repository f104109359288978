"""Watches the validation set for a recipe's stopping rule and its best weights."""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from dataeff_core.nn.model import inference_batch_size, logits_of
from dataeff_core.recipe import Recipe


class Validation:
    def __init__(self, network: nn.Module, recipe: Recipe, images: Tensor, labels: Tensor) -> None:
        self._network, self._recipe, self._images, self._labels = network, recipe, images, labels
        self._last_loss = self._fewest_errors = math.inf
        self._rises = 0
        self._best: dict[str, Tensor] | None = None
        self._losses = torch.zeros(len(labels), device=labels.device)
        """Each image's loss under the best weights."""

    def says_stop(self) -> bool:
        if self._recipe.rises:
            logits = logits_of(self._network, self._images)
            loss = float(cross_entropy(logits, self._labels))
            self._rises += loss > self._last_loss
            self._last_loss = loss
            if self._recipe.keep_best:
                self._keep_if_best(int((logits.argmax(1) != self._labels).sum()))
            return self._rises >= self._recipe.rises
        if self._recipe.keep_best:
            self._score_hardest_first()
        return False

    def restore_best(self) -> None:
        if self._best is not None:
            self._network.load_state_dict(self._best)

    def _score_hardest_first(self) -> None:
        """Most weights are no better than the best, and the images that it found hard soon prove that."""
        errors, losses = 0, torch.empty_like(self._losses)
        order = self._losses.argsort(descending=True, stable=True)
        for rows in order.split(inference_batch_size(self._images)):
            logits, labels = logits_of(self._network, self._images[rows]), self._labels[rows]
            errors += int((logits.argmax(1) != labels).sum())
            if errors >= self._fewest_errors:
                return
            losses[rows] = cross_entropy(logits, labels, reduction="none").float()
        self._losses = losses
        self._keep_if_best(errors)

    def _keep_if_best(self, errors: int) -> None:
        if errors < self._fewest_errors:
            self._fewest_errors, self._best = errors, copy.deepcopy(self._network.state_dict())
