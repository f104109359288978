"""The metrics of tags. Each function returns the metric plus each item's influence on it."""

import numpy as np

from dataeff_core.contract.items import Array
from dataeff_core.contract.metrics import Metric


def _mean_f1(hits: Array, sizes: Array) -> Array:
    """The mean F1 of the columns that occur. `sizes` counts an item's true and predicted tags in each."""
    occurs = sizes.any(0)
    if not occurs.any():
        return np.zeros(len(hits))
    hits, sizes = hits[:, occurs], sizes[:, occurs]
    f1 = 2 * hits.sum(0) / sizes.sum(0)
    return np.asarray(np.mean(f1 + (2 * hits - f1 * sizes) / sizes.mean(0), axis=1))


def _micro_f1(labels: Array, predictions: Array, _: Array | None) -> Array:
    hits = np.sum(labels & predictions, axis=1)
    sizes = labels.sum(1) + predictions.sum(1)
    return _mean_f1(hits[:, None], sizes[:, None])


def _macro_f1(labels: Array, predictions: Array, _: Array | None) -> Array:
    return _mean_f1(labels & predictions, labels.astype(int) + predictions)


def _mean_average_precision(labels: Array, _: Array, probabilities: Array | None) -> Array | None:
    """The mean over the tags that some item has."""
    tags = np.flatnonzero(labels.any(0))
    if probabilities is None or not len(tags):
        return None
    return np.asarray(np.mean([_average_precision(labels[:, tag], probabilities[:, tag]) for tag in tags], 0))


def _average_precision(has_tag: Array, scores: Array) -> Array:
    """The mean, over the items with the tag, of the precision among those that score as high or higher."""
    _, steps = np.unique(-scores.astype(float), return_inverse=True)
    positives = np.bincount(steps, has_tag)
    n_as_high = np.bincount(steps).cumsum()
    precisions = positives.cumsum() / n_as_high
    average = positives @ precisions / positives.sum()

    def from_here_down(values: Array) -> Array:
        return np.asarray(values[::-1].cumsum()[::-1][steps])

    # An item moves the precision at every positive that scores no higher.
    on_others = has_tag * from_here_down(positives / n_as_high)
    on_others -= from_here_down(positives * precisions / n_as_high)
    influence = (has_tag * (precisions[steps] - average) + on_others) / has_tag.mean()
    return np.asarray(average + influence)


TAG_METRICS = {
    "micro_f1": Metric(by_item=_micro_f1),
    "macro_f1": Metric(by_item=_macro_f1),
    "mean_average_precision": Metric(by_item=_mean_average_precision),
}
