"""Makes a model's probabilities true to uneven classes.

Most learners count all classes alike, so they overrate a rare one. Class weights bring the mean probabilities
to the shares that the random labels show, and a temperature makes them as sure as the held-out answers allow.
"""

import attrs
import numpy as np
from scipy.special import chdtrc, softmax, xlogy

from dataeff_core import Array
from dataeff_own_data.applying.held_out import HeldOut

_UNEVEN_AT = 0.01
"""Labels count as uneven if even classes would give such counts this rarely."""
_LARGEST_USUAL_GAP = 0.15
"""Models on fewer labels answer a little otherwise, so their mean probabilities may differ by this much."""
_LEAST_PROBABILITY = 1e-9
_LOG_SHARPNESS = (-2.0, 1.5)
_FIRMNESS = 2.0
"""The weight of the prior that keeps the sharpness near 1, in nats for each squared unit of its log."""
_MOST_STEPS, _TOLERANCE = 100, 1e-3
_VALUES_TO_TUNE_ON = 100_000


@attrs.frozen(eq=False)
class Calibration:
    """A factor on the log probabilities, and a weight for each class."""

    sharpness: Array
    log_weights: Array

    def apply(self, probabilities: Array) -> tuple[Array, Array]:
        """Return labels and calibrated probabilities.

        The label takes only the square root of the weights. That keeps the accuracy which the whole weights
        give, and still finds a rare class.
        """
        scores = self.sharpness * _log(probabilities)
        labels = np.argmax(scores + self.log_weights / 2, axis=1)
        return labels, softmax(scores + self.log_weights, axis=1)

    def apply_to(self, held: HeldOut) -> HeldOut:
        guesses, probabilities = self.apply(held.probabilities)
        return attrs.evolve(held, guesses=guesses, probabilities=probabilities)


def classes_differ_in_size(counts: Array) -> bool:
    """Return whether these counts of randomly drawn labels show that the classes differ in size."""
    if len(counts) < 2 or not counts.any():
        return False
    deviance = _deviance(counts, np.full(len(counts), 1 / len(counts)))
    return bool(chdtrc(len(counts) - 1, deviance) < _UNEVEN_AT)


def are_alike(of_pool: Array, held: HeldOut) -> bool:
    """Return whether the model sees about the same mix of classes in the pool as among the tested items."""
    gap = np.abs(of_pool.mean(0) - held.probabilities.mean(0)).sum() / 2
    standard_errors = np.sqrt(held.probabilities.var(0) * (1 / len(held.labels) + 1 / len(of_pool)))
    return bool(gap <= _LARGEST_USUAL_GAP + standard_errors.sum())


def calibrate(counts: Array, of_pool: Array, held: HeldOut) -> Calibration:
    """Fit a calibration to the random labels' `counts`, the probabilities `of_pool` and held-out answers."""
    from scipy.optimize import minimize_scalar

    is_known = of_pool.max(0) > 0  # a class that the model never gives must stay out
    shares = _likely_shares(counts[is_known], of_pool[:, is_known].mean(0))
    pool_scores = _log(of_pool[:, is_known])

    def calibration_at(log_sharpness: float, scores: Array) -> Calibration:
        sharpness = np.exp(log_sharpness)
        log_weights = np.full(len(counts), -np.inf)
        log_weights[is_known] = _matching_weights(sharpness * scores, shares)
        return Calibration(np.asarray(sharpness), log_weights)

    # The only label of a class cannot be predicted, and says nothing of the sharpness.
    is_telling = is_known[held.labels] & (np.bincount(held.labels)[held.labels] > 1)
    labels, held_probabilities = held.labels[is_telling], held.probabilities[is_telling]
    some_scores = pool_scores[: max(500, _VALUES_TO_TUNE_ON // len(counts))]

    def loss(log_sharpness: float) -> float:
        _, probabilities = calibration_at(log_sharpness, some_scores).apply(held_probabilities)
        log_loss = -_log(probabilities[np.arange(len(labels)), labels]).sum()
        return float(log_loss + _FIRMNESS * log_sharpness**2)

    best = minimize_scalar(loss, bounds=_LOG_SHARPNESS, options={"xatol": 0.05})
    return calibration_at(best.x, pool_scores)


def _likely_shares(counts: Array, predicted: Array) -> Array:
    """Return the labels' shares, shrunk towards the model's own by as much as chance explains the gap.

    With many classes the counts are noisy, and the model often knows better (James and Stein, 1961).
    """
    counted = (counts + 1) / (counts + 1).sum()
    by_chance = min(1.0, (len(counts) - 1) / max(_deviance(counts, predicted), 1e-9))
    return np.asarray((1 - by_chance) * counted + by_chance * predicted)


def _matching_weights(scores: Array, shares: Array) -> Array:
    """Return the log weights under which the mean of these scores' probabilities equals the shares."""
    likelihoods = softmax(scores.astype(float), axis=1)
    weights = np.ones(len(shares))
    for _ in range(_MOST_STEPS):
        means = weights * ((1 / (likelihoods @ weights)) @ likelihoods) / len(likelihoods)
        weights *= shares / means
        if np.abs(shares / means - 1).max() < _TOLERANCE:
            break
    return np.asarray(np.log(weights))


def _deviance(counts: Array, shares: Array) -> float:
    """Return the G statistic of the counts against these shares."""
    return float(2 * xlogy(counts, counts / (max(counts.sum(), 1) * shares)).sum())


def _log(probabilities: Array) -> Array:
    return np.asarray(np.log(np.maximum(probabilities, _LEAST_PROBABILITY), dtype=float))
