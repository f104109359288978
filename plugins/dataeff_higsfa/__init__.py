"""Hierarchical information-preserving graph-based slow feature analysis (Hlynsson et al. 2019).

`dataeff_higsfa.transformer.HiGSFA` is the same network as a scikit-learn transformer.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs
from attrs.validators import ge, gt, optional

from dataeff_core import DataInfo, Learner, Task, hookimpl
from dataeff_higsfa.geometry import check_slow_features, size_problem


@attrs.frozen
class _Network:
    """`slow_features` fixes their number in each layer, in place of the `threshold` on Δ."""

    threshold: float = attrs.field(default=1.99, validator=gt(0))
    slow_features: tuple[int, ...] | None = attrs.field(
        default=None, validator=lambda _, __, counts: check_slow_features(counts)
    )

    def cannot_take(self, info: DataInfo) -> str | None:
        return size_problem(info.shape)

    def _fit_network(self, task: Task, shrinkage: float) -> Any:
        from dataeff_higsfa.network import fit_network

        train = task.train
        return fit_network(
            train.images, train.labels, self.threshold, self.slow_features, shrinkage, task.device
        )


@attrs.frozen
class Higsfa(_Network):
    """HiGSFA: a network that learns, without gradients, features that vary little within a class.

    It has two layers of slow features, then a softmax layer. The softmax layer trains like the CNNs, by
    default for at most 100 epochs, or 20 without a validation set.
    """

    paper: ClassVar[str] = "Hlynsson, Escalante-B. and Wiskott (2019), arXiv:1907.02549"
    params_for_check: ClassVar[Mapping[str, Any]] = {"epochs": 2}

    epochs: int | None = attrs.field(default=None, validator=optional(ge(1)))
    min_steps: int = attrs.field(default=0, validator=ge(0))

    def fit(self, task: Task) -> Any:
        from dataeff_higsfa.classifiers import SoftmaxModel

        epochs = self.epochs or (100 if task.validation else 20)
        return SoftmaxModel(self._fit_network(task, 0.0), task, epochs, self.min_steps)


@attrs.frozen
class HigsfaShrunk(_Network):
    """HiGSFA made steadier for few labels.

    It shrinks the covariances and classifies by kernel ridge regression, so it needs no validation set.
    """

    paper: ClassVar[str] = "dataeff's own"

    shrinkage: float = attrs.field(default=1.0, validator=ge(0))
    ridge: float = attrs.field(default=0.03, validator=gt(0))

    def fit(self, task: Task) -> Any:
        from dataeff_higsfa.classifiers import RidgeModel

        return RidgeModel(self._fit_network(task, self.shrinkage), task, self.ridge)


@hookimpl
def dataeff_learners() -> dict[str, type[Learner]]:
    return {"higsfa": Higsfa, "higsfa-shrunk": HigsfaShrunk}
