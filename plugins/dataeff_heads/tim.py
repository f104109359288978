"""Transductive information maximization (Boudiaf et al., 2020)."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.vectors import Scoring, closeness, one_hot, softmax, sphere_of

_TAU, _LAMBDA, _ALPHA = 15.0, 0.1, 0.1
"""The paper's temperature, and its weights on the cross-entropy and on the conditional entropy."""


@attrs.frozen
class Tim:
    """TIM: fits the labels, and pushes its answers on the test items to be confident and evenly spread.

    Its loss is the cross-entropy on the labels, less the mutual information on the queries.
    """

    paper: ClassVar[str] = "Boudiaf et al. (2020), transductive information maximization"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    transductive: ClassVar[bool] = True

    steps: int = attrs.field(default=100, validator=attrs.validators.ge(0))
    learning_rate: float = attrs.field(default=0.003, validator=attrs.validators.gt(0))

    def fit(self, task: Task) -> Scoring:
        project, members = sphere_of(task.train.items), one_hot(task)
        support, counts = project(task.train.items), members.sum(0)

        def probabilities(new: Array) -> Array:
            points = np.concatenate([support, project(new)])
            weights = members.T @ support / counts.clip(1)[:, None]
            mean, square = np.zeros_like(weights), np.zeros_like(weights)
            for step in range(1, self.steps + 1):  # Adam
                slope = gradient(weights, points, members)
                mean += 0.1 * (slope - mean)
                square += 0.001 * (slope**2 - square)
                scale = np.sqrt(square / (1 - 0.999**step)) + 1e-8
                weights -= self.learning_rate / (1 - 0.9**step) * mean / scale
            return softmax(_TAU / 2 * closeness(points[len(support) :], weights, counts))

        return Scoring(probabilities)


def gradient(weights: Array, points: Array, members: Array) -> Array:
    """Return the gradient of lambda·CE − H(Y) + alpha·H(Y|X). `members` label the first points."""
    labelled = len(members)
    # A row for each class, since NumPy sums over a short last axis slowly.
    logits = _TAU * (weights @ points.T - np.square(weights).sum(1, keepdims=True) / 2)
    logits[~members.any(0)] = -np.inf
    logits = np.maximum(logits - logits.max(0), -50)
    shares = np.exp(logits)
    shares /= shares.sum(0)
    support, queries = shares[:, :labelled], shares[:, labelled:]
    pulls = np.log(queries.mean(1, keepdims=True)) - _ALPHA * logits[:, labelled:]
    queries *= (pulls - (queries * pulls).sum(0)) / queries.shape[1]
    support[:] = _LAMBDA * (support - members.T) / labelled
    return np.asarray(_TAU * (shares @ points - shares.sum(1, keepdims=True) * weights))
