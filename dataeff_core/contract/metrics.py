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
    counts = np.bincount(labels)
    hits = np.bincount(labels, weights=predictions == labels)
    return float(np.mean(hits[counts > 0] / counts[counts > 0]))
