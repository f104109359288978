"""What a metric is, and those that the bench computes."""

import attrs
import numpy as np

from dataeff_core.contract.samples import Array

FRACTION = "fraction"


@attrs.frozen(kw_only=True)
class Metric:
    """The unit "fraction" is a share of the scored items, which tables show as a percentage."""

    higher_is_better: bool = True
    unit: str = FRACTION


def standard_metric(name: str) -> Metric | None:
    """What the name says of a metric that its protocol does not describe."""
    if name.endswith("accuracy"):
        return Metric()
    if name in ("error", "validation_error", "ece"):
        return Metric(higher_is_better=False)
    if name.endswith("log_loss"):
        return Metric(higher_is_better=False, unit="nats")
    return Metric(higher_is_better=False, unit="") if name.endswith(("error", "loss")) else None


def balanced_accuracy(labels: Array, predictions: Array) -> float:
    """The mean recall of the classes that occur in `labels`."""
    counts = np.bincount(labels)
    hits = np.bincount(labels, weights=predictions == labels)
    return float(np.mean(hits[counts > 0] / counts[counts > 0]))


def item_log_losses(labels: Array, probabilities: Array) -> Array:
    """In nats. As in scikit-learn, a probability of 0 counts as the precision of its type."""
    least = np.finfo(probabilities.dtype if probabilities.dtype.kind == "f" else float).eps
    return np.asarray(-np.log(probabilities[np.arange(len(labels)), labels].astype(float).clip(least, 1)))


def calibration_error(hits: Array, confidences: Array) -> float:
    """The expected calibration error over 15 equal bins of confidence."""
    bins = (np.ceil(confidences * 15.0).clip(1, 15) - 1).astype(int)
    return float(np.abs(np.bincount(bins, weights=hits - confidences.astype(float))).sum() / len(hits))
