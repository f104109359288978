"""The entries that the benchmarks run."""

import resource

import attrs
import numpy as np

from dataeff_core import Summary, hookimpl
from dataeff_protocols import LearningCurve


@attrs.frozen
class Idle:
    def fit(self, task):
        return self

    def predict(self, images):
        return np.zeros(len(images), int)


@attrs.frozen
class FeaturesOnly:
    """Fit at 200 per class, then take the features of the training, validation and test images."""

    summary = Summary(metric="features")

    def run(self, data, point, bench):
        train, validation = map(data.train.select, LearningCurve(validation=1000).draw(data, 200, bench))
        fitted = bench.fit(train)
        return {"features": sum(len(fitted.features(part)) for part in (train, validation, data.test))}


@attrs.frozen
class TrainOnly:
    """Fit on the first images, and note the worker's peak memory (as Linux counts it)."""

    summary = Summary(metric="peak_gb", higher_is_better=False)

    size: int = 1000
    predict: bool = False

    def run(self, data, point, bench):
        fitted = bench.fit(data.train.select(slice(self.size)))
        metrics = fitted.score(data.test) if self.predict else {}
        return metrics | {"peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9}


@hookimpl
def dataeff_learners():
    return {"idle": Idle}


@hookimpl
def dataeff_protocols():
    return {"features-only": FeaturesOnly, "train-only": TrainOnly}
