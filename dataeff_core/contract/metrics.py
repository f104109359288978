"""What a metric is, and those that the bench computes."""

import numpy as np

from dataeff_core.contract.samples import Array


def balanced_accuracy(labels: Array, predictions: Array) -> float:
    counts = np.bincount(labels)
    hits = np.bincount(labels, weights=predictions == labels)
    return float(np.mean(hits[counts > 0] / counts[counts > 0]))
