"""What a metric is, and those that the bench computes."""

from collections.abc import Callable

import attrs
import numpy as np

from dataeff_core.contract.samples import Array

FRACTION = "fraction"


ByItem = Callable[[Array, Array, Array | None], Array | None]


@attrs.frozen(kw_only=True)
class Metric:
    """A metric's direction, its unit, and how it adds up over items.

    The unit "fraction" lies between 0 and 1, and tables show it as a percentage. `by_item` takes the labels,
    the predictions, and the probabilities or None. It returns a value for each test item, whose mean is the
    metric, or None where it does not apply. The bench then computes the metric, and verdicts on it hold on
    new data. For a metric that is no plain mean, give its value plus each item's influence.
    """

    higher_is_better: bool = True
    unit: str = FRACTION
    by_item: ByItem | None = attrs.field(default=None, eq=False)


def balanced_accuracy(labels: Array, predictions: Array) -> float:
    """The mean recall of the classes that occur in `labels`."""
    counts = np.bincount(labels)
    hits = np.bincount(labels, weights=predictions == labels)
    return float(np.mean(hits[counts > 0] / counts[counts > 0]))


def item_log_losses(labels: Array, probabilities: Array) -> Array:
    """Return each item's log loss in nats. As in scikit-learn, a probability of 0 counts as its precision."""
    least = np.finfo(probabilities.dtype if probabilities.dtype.kind == "f" else float).eps
    return np.asarray(-np.log(probabilities[np.arange(len(labels)), labels].astype(float).clip(least, 1)))


def calibration_error(hits: Array, confidences: Array) -> float:
    """The expected calibration error over 15 equal bins of confidence."""
    bins = (np.ceil(confidences * 15.0).clip(1, 15) - 1).astype(int)
    return float(np.abs(np.bincount(bins, weights=hits - confidences.astype(float))).sum() / len(hits))


def _balanced_hits(labels: Array, predictions: Array, _: Array | None) -> Array:
    classes, counts = np.unique(labels, return_inverse=True, return_counts=True)[1:]
    recalls = np.bincount(classes, hits := predictions == labels) / counts
    return np.asarray(
        recalls.mean() + (hits - recalls[classes]) * len(labels) / (len(counts) * counts[classes])
    )


def _macro_f1(labels: Array, predictions: Array, _: Array | None) -> Array:
    """The mean F1 of the classes that are true or predicted, with influences by the delta method."""
    true, predicted = np.unique([labels, predictions], return_inverse=True)[1].reshape(2, -1)
    sizes = np.bincount(np.r_[true, predicted])
    f1 = 2 * np.bincount(true, hits := true == predicted, len(sizes)) / sizes
    influence = (2 * hits - f1[true]) / sizes[true] - f1[predicted] / sizes[predicted]
    return np.asarray(f1.mean() + influence * len(labels) / len(sizes))


def _auroc(labels: Array, _: Array, probabilities: Array | None) -> Array | None:
    """The mean area of each class against the rest, with the influences of DeLong et al. (1988)."""
    if probabilities is None or len(classes := np.unique(labels)) < 2:
        return None
    total = np.zeros(len(labels))
    for label in classes:
        scores, inside = probabilities[:, label], labels == label
        above = _share_below(scores[inside], scores[~inside])
        below = 1 - _share_below(scores[~inside], scores[inside])
        total += (area := above.mean())
        total[inside] += (above - area) / inside.mean()
        total[~inside] += (below - area) / (1 - inside.mean())
    return total / len(classes)


def _share_below(scores: Array, others: Array) -> Array:
    """Ties count half."""
    others = np.sort(others)
    return np.asarray(
        (others.searchsorted(scores) + others.searchsorted(scores, "right")) / (2 * len(others))
    )


STANDARD_METRICS = {
    "accuracy": Metric(by_item=lambda labels, predictions, _: predictions == labels),
    "error": Metric(higher_is_better=False, by_item=lambda labels, predictions, _: predictions != labels),
    "balanced_accuracy": Metric(by_item=_balanced_hits),
    "macro_f1": Metric(by_item=_macro_f1),
    "auroc": Metric(by_item=_auroc),
    "log_loss": Metric(
        higher_is_better=False,
        unit="nats",
        by_item=lambda labels, _, found: None if found is None else item_log_losses(labels, found),
    ),
    "ece": Metric(higher_is_better=False),
}


def standard_metric(name: str) -> Metric | None:
    """Return what the name says of a metric that its protocol does not declare."""
    if known := STANDARD_METRICS.get(name):
        return known
    if name.endswith("accuracy"):
        return Metric()
    if name.endswith("log_loss"):
        return Metric(higher_is_better=False, unit="nats")
    unit = FRACTION if name == "validation_error" else ""
    return Metric(higher_is_better=False, unit=unit) if name.endswith(("error", "loss")) else None
