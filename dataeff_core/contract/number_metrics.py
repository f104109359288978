"""The metrics of numbers. Each function returns the metric plus each item's influence on it."""

import numpy as np

from dataeff_core.contract.items import Array
from dataeff_core.contract.metrics import RATIO, Metric

_LEAST_R2 = -1.0


def _r2(labels: Array, predictions: Array, _: Array | None) -> Array:
    """The share of the labels' variance that is explained. As in scikit-learn, equal labels give 1 or 0."""
    squared_errors = (predictions - labels) ** 2
    if not np.ptp(labels):
        return np.full(len(labels), float(not squared_errors.any()))
    squared_deviations = (labels - labels.mean()) ** 2
    variance = squared_deviations.mean()
    unexplained = squared_errors.mean() / variance
    influence = (unexplained * squared_deviations - squared_errors) / variance
    return np.asarray(1 - unexplained + influence)


def _bounded_r2(labels: Array, predictions: Array, _: Array | None) -> Array:
    """R² with a floor, so that one wild fit cannot decide a mean over many."""
    values = _r2(labels, predictions, None)
    return values if values.mean() > _LEAST_R2 else np.full(len(labels), _LEAST_R2)


def _rmse(labels: Array, predictions: Array, _: Array | None) -> Array:
    squared_errors = (predictions - labels) ** 2
    rmse = np.sqrt(squared_errors.mean())
    return np.asarray(rmse + (squared_errors - rmse**2) / (2 * rmse or 1))


def _mae(labels: Array, predictions: Array, _: Array | None) -> Array:
    return np.asarray(np.abs(predictions - labels))


def _spearman(labels: Array, predictions: Array, _: Array | None) -> Array:
    """The correlation of the ranks, where ties share a rank. It is 0 if either side is constant."""
    if not (np.ptp(labels) and np.ptp(predictions)):
        return np.zeros(len(labels))
    true, true_spread = _standardized_ranks(labels)
    predicted, predicted_spread = _standardized_ranks(predictions)
    rho = np.mean(true * predicted)
    influence = true * predicted - rho * (true**2 + predicted**2) / 2
    # An item also raises the ranks of those above it.
    influence += _sum_above(labels, predicted - rho * true) / (len(labels) * true_spread)
    influence += _sum_above(predictions, true - rho * predicted) / (len(labels) * predicted_spread)
    return np.asarray(rho + influence - influence.mean())


def _standardized_ranks(values: Array) -> tuple[Array, float]:
    """Return the ranks with mean 0 and variance 1, and their standard deviation as shares of the items."""
    shares = 1 - _sum_above(values, np.ones(len(values))) / len(values)
    return (shares - shares.mean()) / shares.std(), float(shares.std())


def _sum_above(values: Array, weights: Array) -> Array:
    """Return for each value the sum of the weights of the larger ones. Ties count half."""
    _, places = np.unique(values, return_inverse=True)
    sums = np.bincount(places, weights)
    return np.asarray((sums.sum() - sums.cumsum() + sums / 2)[places])


def _coverage(labels: Array, _: Array, intervals: Array | None) -> Array | None:
    return None if intervals is None else (intervals[:, 0] <= labels) & (labels <= intervals[:, 1])


NUMBER_METRICS = {
    "r2": Metric(unit=RATIO, by_item=_r2),
    "bounded_r2": Metric(unit=RATIO, by_item=_bounded_r2),
    "rmse": Metric(higher_is_better=False, unit="the labels' unit", by_item=_rmse),
    "mae": Metric(higher_is_better=False, unit="the labels' unit", by_item=_mae),
    "spearman": Metric(unit=RATIO, by_item=_spearman),
    "coverage": Metric(by_item=_coverage),
}
