"""The standard linear probe as a head."""

from typing import ClassVar

import attrs

from dataeff_core import Task
from dataeff_core.frozen import fit_probe
from dataeff_heads.models import LinearModel, restore, seen_class_biases


@attrs.frozen
class Probe:
    """The standard linear probe: logistic regression on the centred features."""

    paper: ClassVar[str] = "Hastie, Tibshirani and Friedman (2009), The Elements of Statistical Learning"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)

    restore = staticmethod(restore)

    def fit(self, task: Task) -> LinearModel:
        labels = task.train.labels
        weights, biases = fit_probe(task.train.items, labels, task.n_classes).linear_map()
        return LinearModel(weights=weights.T, biases=biases + seen_class_biases(labels, task.n_classes))
