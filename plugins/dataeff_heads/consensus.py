"""The head `consensus`, and its model."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Likeliest, Task
from dataeff_heads.class_scores import class_softmax
from dataeff_heads.committee import DISCRIMINANT, LEADING, PLAIN, POISSON, PROBE, Committee, Members
from dataeff_heads.kernel import LARGEST_SYSTEM, Kernel
from dataeff_heads.models import KernelModel, restore
from dataeff_heads.pool_graph import PoolGraph
from dataeff_heads.stacking import Blend

_BATCH = 4096
_MOST_TO_IMITATE_ON = 4000
_IMITATION_RIDGE = 0.01


@attrs.frozen
class Consensus:
    """A semi-supervised ensemble of kernel ridge, graph propagation and a self-trained discriminant."""

    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_unlabelled: ClassVar[bool] = True

    restore = staticmethod(restore)

    def fit(self, task: Task) -> "ConsensusModel | KernelModel":
        seen, labels = np.unique(task.train.labels, return_inverse=True)
        if task.unlabelled is None or len(seen) < 2 or len(labels) > LARGEST_SYSTEM:
            return Kernel().fit(task)
        graph = PoolGraph.of(task.unlabelled)
        if graph is None:
            return Kernel().fit(task)
        committee = Committee(graph, task.unlabelled, task.train.items, labels)
        return ConsensusModel(
            committee=committee,
            blend=committee.blend(),
            members=committee.fit(np.arange(len(labels))),
            placement=np.eye(task.n_classes, dtype=np.float32)[seen],
        )


@attrs.frozen(eq=False, kw_only=True)
class ConsensusModel(Likeliest):
    """The blend of a committee's classifiers."""

    committee: Committee
    members: Members
    blend: Blend
    placement: Array
    """Takes the committee's classes to the task's, which may be more."""

    def probabilities(self, features: Array) -> Array:
        places = self.committee.graph.place(features, recurring=True)
        batches = []
        for start in range(0, len(features), _BATCH):
            rows = slice(start, start + _BATCH)
            scores = self.members.scores(self.committee.views(features[rows], places[rows].dot))
            batches.append(class_softmax(self.blend.logits(scores)).T @ self.placement)
        return np.concatenate(batches)

    def state(self) -> dict[str, Array]:
        """Return nearly the same model, without the pool.

        The leading kernel and Poisson learning need the pool. A ridge regression on the points and the plain
        kernel imitates their scores there.
        """
        from sklearn.linear_model import Ridge

        committee, members, pool = self.committee, self.members, self.committee.pool
        rows, imitated = slice(_MOST_TO_IMITATE_ON), [LEADING, POISSON]
        targets = np.tensordot(self.blend.weights[imitated], members.scores(pool)[imitated, :, rows], 1)
        inputs = np.hstack([pool.points[rows], pool.plain_kernel[:, rows].T], dtype=float)
        imitation = Ridge(alpha=_IMITATION_RIDGE).fit(inputs, targets.T)
        weights, dual_weights = np.split(imitation.coef_, [pool.points.shape[1]], axis=1)

        factors = self.blend.weights / members.spreads
        weights += factors[DISCRIMINANT] * members.discriminant.weights
        dual_weights += factors[PLAIN] * members.plain_weights
        dual_weights, biases = committee.plain.for_exponential_kernel(dual_weights.T)
        biases += imitation.intercept_ + self.blend.biases
        biases += factors[DISCRIMINANT] * members.discriminant.biases[:, 0]
        feature_weights = None
        if members.probe:
            feature_weights = factors[PROBE] * members.probe.weights.T @ self.placement
            biases += factors[PROBE] * members.probe.biases[:, 0]
        return KernelModel(
            sphere=committee.space.sphere,
            weights=(weights.T @ self.placement).astype(np.float32),
            feature_weights=feature_weights,
            biases=np.where(self.placement.any(0), biases @ self.placement, -np.inf),
            labelled=committee.points,
            sharpness=committee.plain.sharpness,
            dual_weights=(dual_weights @ self.placement).astype(np.float32),
        ).state()
