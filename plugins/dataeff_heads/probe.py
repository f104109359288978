"""The standard linear probe as a head."""

from typing import ClassVar

import attrs

from dataeff_core import Task
from dataeff_core.frozen import fit_probe
from dataeff_heads.vectors import Scoring


@attrs.frozen
class Probe:
    """Logistic regression on centred features: the standard linear probe."""

    inputs: ClassVar[tuple[str, ...]] = ("vectors",)

    def fit(self, task: Task) -> Scoring:
        return Scoring(fit_probe(task.train.items, task.train.labels, task.n_classes).probabilities)
