"""The standard linear probe, which gives labels to learners that have only features."""

import warnings
from typing import Any

import attrs
import numpy as np

from dataeff_core.contract.samples import Array


def estimator_probabilities(estimator: Any, inputs: Array, n_classes: int) -> Array:
    """Return a column for every class. An estimator has them only for the classes that it saw."""
    found = estimator.predict_proba(inputs)
    probabilities = np.zeros((len(inputs), n_classes), found.dtype)
    probabilities[:, np.asarray(estimator.classes_, int)] = found
    return probabilities


@attrs.frozen(eq=False)
class Probe:
    """A fitted linear probe. Calling it gives labels."""

    classifier: Any
    centre: Array
    scale: float
    n_classes: int

    def probabilities(self, features: Array) -> Array:
        return estimator_probabilities(self.classifier, (features - self.centre) / self.scale, self.n_classes)

    def linear_map(self) -> tuple[Array, Array]:
        """Weights (classes, D) and biases that give its logits. A class that it has not seen is unlikely."""
        weights, biases = np.zeros((self.n_classes, len(self.centre))), np.full(self.n_classes, -10.0)
        seen = self.classifier.classes_
        biases[seen] = 0
        if len(seen) > 1:
            scored = seen[-len(self.classifier.coef_) :]  # of two classes, only the second has a score
            weights[scored] = self.classifier.coef_ / self.scale
            biases[scored] = self.classifier.intercept_ - weights[scored] @ self.centre
        return weights, biases

    def __call__(self, features: Array) -> Array:
        return np.asarray(self.probabilities(features).argmax(1))


def fit_probe(features: Array, labels: Array, n_classes: int | None = None) -> Probe:
    """Multinomial logistic regression (C = 1) on centred features of mean variance 1.

    One scale serves all features: scaling each apart would blow up those that barely vary in a small draw.
    """
    from sklearn.dummy import DummyClassifier
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    centre = features.mean(0, dtype=np.float64)
    scale = float(np.sqrt(np.mean((features - centre) ** 2))) or 1.0
    classifier = LogisticRegression(max_iter=500) if np.ptp(labels) else DummyClassifier()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")  # one image per class is meant
        classifier.fit((features - centre) / scale, labels)
    return Probe(classifier, centre, scale, n_classes or int(labels.max()) + 1)
