"""The standard linear probe, which gives labels to learners that have only features."""

import warnings
from collections.abc import Callable

import numpy as np

from dataeff_core.contract.samples import Array


def fit_probe(features: Array, labels: Array) -> Callable[[Array], Array]:
    """Multinomial logistic regression (C = 1) on centred features of mean variance 1.

    One scale serves all features: scaling each apart would blow up those that barely vary in a small draw.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    if np.ptp(labels) == 0:
        return lambda new: np.full(len(new), labels[0])
    centre = features.mean(0, dtype=np.float64)
    scale = float(np.sqrt(np.mean((features - centre) ** 2))) or 1.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")  # one image per class is meant
        classifier = LogisticRegression(max_iter=500).fit((features - centre) / scale, labels)
    return lambda new: np.asarray(classifier.predict((new - centre) / scale))
