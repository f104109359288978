"""The head `tag-logistic`."""

from collections.abc import Mapping
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_heads.models import row_batches

_SEARCH = {"maxiter": 100, "ftol": 1e-6}
_LARGEST_LOG_ODDS = 50
"""Within this bound, odds and slopes neither overflow nor underflow in float32."""


@attrs.frozen(eq=False, kw_only=True)
class LogisticModel:
    """For each tag, log odds that are linear in the features. A tag is given where they are positive."""

    weights: Array
    """(features, tags)."""
    biases: Array

    def probabilities(self, features: Array) -> Array:
        from scipy.special import expit

        return np.asarray(expit(features @ self.weights + self.biases))

    def state(self) -> dict[str, Array]:
        return attrs.asdict(self, recurse=False)


@attrs.frozen
class TagLogistic:
    """A logistic regression for each tag, in which the items with it weigh as much as those without.

    It is the linear probe for tags: the features are centred and scaled to a mean variance of 1, and C is 1.
    """

    title: ClassVar[str] = "Logistic regression for each tag"
    paper: ClassVar[str] = "Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    targets: ClassVar[tuple[str, ...]] = ("tags",)
    gives_features: ClassVar[bool] = False

    def fit(self, task: Task) -> LogisticModel:
        features, tags = task.train.items, task.train.labels
        centre = features.mean(0, dtype=float)
        scale = float(np.sqrt(features.var(0, dtype=float).mean())) or 1.0
        standardized = (features - centre.astype(np.float32)) / scale

        # A tag that all labelled items have, or none, keeps its smoothed share.
        counts = tags.sum(0)
        weights = np.zeros((features.shape[1], task.n_classes))
        biases = np.log((counts + 0.5) / (len(tags) - counts + 0.5))
        varies = (counts > 0) & (counts < len(tags))
        if varies.any():
            weights[:, varies], biases[varies] = _balanced_logistic(standardized, tags[:, varies])
        weights /= scale
        return LogisticModel(weights=weights, biases=biases - centre @ weights)

    @staticmethod
    def restore(state: Mapping[str, Array]) -> LogisticModel:
        return LogisticModel(weights=state["weights"], biases=state["biases"])


def _balanced_logistic(features: Array, tags: Array) -> tuple[Array, Array]:
    """Return the weights and biases of all tags. One search for all is much faster than one for each."""
    from scipy.optimize import minimize

    count, n_tags = tags.shape
    shares = tags.mean(0, dtype=np.float32)

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        parameters = flat.reshape(-1, n_tags).astype(np.float32)
        weights, biases = parameters[:-1], parameters[-1]
        loss = np.square(weights).sum(dtype=float) / 2
        gradient = np.vstack([weights, np.zeros(n_tags)])
        for rows in row_batches(count, n_tags):
            signs = 1 - 2 * tags[rows].astype(np.float32)
            item_weights = np.where(tags[rows], 0.5 / shares, 0.5 / (1 - shares))
            wrong_log_odds = signs * (features[rows] @ weights + biases)
            wrong_odds = np.exp(wrong_log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS))
            loss += np.sum(item_weights * np.log1p(wrong_odds), dtype=float)
            slopes = item_weights * signs * (wrong_odds / (1 + wrong_odds))
            gradient[:-1] += features[rows].T @ slopes
            gradient[-1] += slopes.sum(0)
        return loss, gradient.ravel()

    start = np.zeros((features.shape[1] + 1) * n_tags)
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=_SEARCH)
    parameters = found.x.reshape(-1, n_tags)
    return parameters[:-1], parameters[-1]
