"""The model that `consensus` fits."""

import attrs
import numpy as np

from dataeff_core import Array, Likeliest
from dataeff_heads.class_scores import Linear
from dataeff_heads.committee import DISCRIMINANT, LEADING, PLAIN, POISSON, Committee, Members
from dataeff_heads.models import KernelModel
from dataeff_heads.stacking import Blend
from dataeff_heads.vectors import softmax

_BATCH = 4096
_MOST_TO_IMITATE_ON = 4000
_IMITATION_RIDGE = 0.01


@attrs.frozen(eq=False, kw_only=True)
class ConsensusModel(Likeliest):
    """The blend of a committee's classifiers. They know only the classes that have labels."""

    committee: Committee
    members: Members
    blend: Blend
    placement: Array
    """Takes the committee's classes to all classes."""
    unlabelled_classes: Linear
    """The logits of the other classes, from the points. Those of the committee's classes are 0."""

    def probabilities(self, features: Array) -> Array:
        places = self.committee.graph.place(features, recurring=True)
        batches = []
        for start in range(0, len(features), _BATCH):
            rows = slice(start, start + _BATCH)
            views = self.committee.views(features[rows], places[rows].dot)
            logits = self.blend.logits(self.members.scores(views)).T @ self.placement
            batches.append(softmax(logits + self.unlabelled_classes.scores(views.points).T))
        return np.concatenate(batches)

    def state(self) -> dict[str, Array]:
        """Return nearly the same model, without the pool."""
        committee, members = self.committee, self.members
        factors = self.blend.weights / members.spreads
        on_points, dual_weights = self._imitation()
        dual_weights += factors[PLAIN] * members.plain_weights
        on_points += members.discriminant * factors[DISCRIMINANT]
        for place, classifier in enumerate(members.further, len(factors) - len(members.further)):
            on_points += classifier * factors[place]
        dual_weights, biases = committee.plain.for_exponential_kernel(self._placed(dual_weights))
        biases += self._placed(on_points.biases)[0] + self.blend.biases @ self.placement
        feature_weights = None
        if members.probe:
            probe = members.probe * factors[DISCRIMINANT + 1]
            feature_weights = self._placed(probe.weights)
            biases += self._placed(probe.biases)[0]
        return KernelModel(
            sphere=committee.space.sphere,
            weights=self._placed(on_points.weights) + self.unlabelled_classes.weights.T,
            feature_weights=feature_weights,
            biases=biases + self.unlabelled_classes.biases[:, 0],
            labelled=committee.points,
            sharpness=committee.plain.sharpness,
            dual_weights=dual_weights,
        ).state()

    def _imitation(self) -> tuple[Linear, Array]:
        """Imitate the leading kernel and Poisson learning, which need the pool, by a ridge regression there.

        Return its part on the points, and its weights on the plain kernel.
        """
        from sklearn.linear_model import Ridge

        pool, rows, imitated = self.committee.pool, slice(_MOST_TO_IMITATE_ON), [LEADING, POISSON]
        targets = np.tensordot(self.blend.weights[imitated], self.members.scores(pool)[imitated, :, rows], 1)
        inputs = np.hstack([pool.points[rows], pool.plain_kernel[:, rows].T], dtype=float)
        ridge = Ridge(alpha=_IMITATION_RIDGE).fit(inputs, targets.T)
        weights, dual_weights = np.split(ridge.coef_, [pool.points.shape[1]], axis=1)
        return Linear(weights, ridge.intercept_[:, None]), dual_weights

    def _placed(self, weights: Array) -> Array:
        """Turn a row for each of the committee's classes into a column for every class."""
        return np.asarray((weights - weights.mean(0)).T @ self.placement, np.float32)
