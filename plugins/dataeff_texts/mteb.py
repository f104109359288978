"""The classifier with which MTEB scores embeddings (Muennighoff et al., 2023)."""

import warnings
from typing import Any, ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Likeliest, Task


@attrs.frozen(eq=False)
class _Model(Likeliest):
    classifier: Any
    n_classes: int

    def probabilities(self, vectors: Array) -> Array:
        found = np.zeros((len(vectors), self.n_classes))
        found[:, self.classifier.classes_] = self.classifier.predict_proba(vectors)
        return found


@attrs.frozen
class MtebLogistic:
    """MTEB's classifier: scikit-learn's logistic regression with its defaults, on the vectors as they are."""

    title: ClassVar[str] = "MTEB's classifier"
    paper: ClassVar[str] = "Muennighoff et al. (2023), MTEB, arXiv:2210.07316"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    gives_features: ClassVar[bool] = False

    def fit(self, task: Task) -> _Model:
        from sklearn.dummy import DummyClassifier
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        classifier = LogisticRegression(max_iter=100) if np.ptp(task.train.labels) else DummyClassifier()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")  # one label per class is meant
            return _Model(classifier.fit(task.train.items, task.train.labels), task.n_classes)
