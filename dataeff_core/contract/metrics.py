"""What a metric is, and the metrics of classes."""

from collections.abc import Callable, Iterable

import attrs
import numpy as np

from dataeff_core.contract.items import Array

FRACTION = "fraction"
RATIO = "ratio"

ByItem = Callable[[Array, Array, Array | None], Array | None]


@attrs.frozen(kw_only=True)
class Metric:
    """A metric's direction, its unit, and how it adds up over items."""

    higher_is_better: bool = True
    unit: str = FRACTION
    """A "fraction" lies between 0 and 1. A "ratio", such as R², may be negative. Both show in percent."""
    by_item: ByItem | None = attrs.field(default=None, eq=False)
    """Returns a value for each test item, whose mean is the metric; or None where the metric does not apply.

    It gets the labels, the predictions, and the probabilities (for numbers, the 90% intervals) or None. With
    it the bench computes the metric, and verdicts on it hold on new data. For a metric that is no plain mean,
    return its value plus each item's influence.
    """

    def is_share(self, values: Iterable[float]) -> bool:
        """Return whether it is a fraction. One with no stated unit is, if its values lie from 0 to 1."""
        return self.unit in (FRACTION, "") and all(0 <= value <= 1 for value in values)


def balanced_accuracy(labels: Array, predictions: Array) -> float:
    """Return the mean recall of the classes that occur in `labels`."""
    counts = np.bincount(labels)
    hits = np.bincount(labels, weights=predictions == labels)
    return float(np.mean(hits[counts > 0] / counts[counts > 0]))


def item_log_losses(labels: Array, probabilities: Array) -> Array:
    """Return each item's log loss in nats. As in scikit-learn, a probability of 0 counts as its precision."""
    precision = np.finfo(probabilities.dtype if probabilities.dtype.kind == "f" else float).eps
    of_true_class = probabilities[np.arange(len(labels)), labels].astype(float)
    return np.asarray(-np.log(of_true_class.clip(precision, 1)))


def calibration_error(hits: Array, confidences: Array) -> float:
    """Return the expected calibration error over 15 equal bins of confidence."""
    bins = (np.ceil(confidences * 15.0).clip(1, 15) - 1).astype(int)
    gaps = np.bincount(bins, weights=hits - confidences.astype(float))
    return float(np.abs(gaps).sum() / len(hits))


# Each of these returns the metric plus each item's influence on it.


def _hits(labels: Array, predictions: Array, _: Array | None) -> Array:
    return np.asarray(predictions == labels)


def _misses(labels: Array, predictions: Array, _: Array | None) -> Array:
    return np.asarray(predictions != labels)


def _log_loss(labels: Array, _: Array, probabilities: Array | None) -> Array | None:
    return None if probabilities is None else item_log_losses(labels, probabilities)


def _balanced_accuracy(labels: Array, predictions: Array, _: Array | None) -> Array:
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    hits = predictions == labels
    recalls = np.bincount(classes, weights=hits) / counts
    influence = (hits - recalls[classes]) * len(labels) / (len(counts) * counts[classes])
    return np.asarray(recalls.mean() + influence)


def _macro_f1(labels: Array, predictions: Array, _: Array | None) -> Array:
    """The mean F1 of the classes that are true or predicted, with influences by the delta method."""
    _, classes = np.unique([labels, predictions], return_inverse=True)
    true, predicted = classes.reshape(2, -1)
    hits = true == predicted
    sizes = np.bincount(np.concatenate([true, predicted]))
    f1 = 2 * np.bincount(true, weights=hits, minlength=len(sizes)) / sizes
    influence = (2 * hits - f1[true]) / sizes[true] - f1[predicted] / sizes[predicted]
    return np.asarray(f1.mean() + influence * len(labels) / len(sizes))


def _auroc(labels: Array, _: Array, probabilities: Array | None) -> Array | None:
    """The mean area of each class against the rest, with the influences of DeLong et al. (1988)."""
    classes = np.unique(labels)
    if probabilities is None or len(classes) < 2:
        return None
    total = np.zeros(len(labels))
    for label in classes:
        scores = probabilities[:, label]
        is_positive = labels == label
        positives_won = _share_below(scores[is_positive], scores[~is_positive])
        negatives_lost = 1 - _share_below(scores[~is_positive], scores[is_positive])
        area = positives_won.mean()
        total += area
        total[is_positive] += (positives_won - area) / is_positive.mean()
        total[~is_positive] += (negatives_lost - area) / (1 - is_positive.mean())
    return total / len(classes)


def _share_below(scores: Array, others: Array) -> Array:
    """Return for each score the share of the others that lie below it. Ties count half."""
    others = np.sort(others)
    below = others.searchsorted(scores, "left")
    below_or_equal = others.searchsorted(scores, "right")
    return np.asarray((below + below_or_equal) / (2 * len(others)))


CLASS_METRICS = {
    "accuracy": Metric(by_item=_hits),
    "error": Metric(higher_is_better=False, by_item=_misses),
    "balanced_accuracy": Metric(by_item=_balanced_accuracy),
    "macro_f1": Metric(by_item=_macro_f1),
    "auroc": Metric(by_item=_auroc),
    "log_loss": Metric(higher_is_better=False, unit="nats", by_item=_log_loss),
    "ece": Metric(higher_is_better=False),
}


def standard_metric(name: str) -> Metric | None:
    """Return the standard metric of this name, or the direction and unit that the name's ending tells."""
    if name in CLASS_METRICS:
        return CLASS_METRICS[name]
    if name.endswith("accuracy"):
        return Metric()
    if name == "validation_error":
        return Metric(higher_is_better=False)
    if name.endswith("log_loss"):
        return Metric(higher_is_better=False, unit="nats")
    if name.endswith(("error", "loss")):
        return Metric(higher_is_better=False, unit="")
    return None
