"""Linear classifiers that `consensus` learns without a label: from the classes' names, and from guesses."""

from collections.abc import Sequence

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_core.frozen import once_per_pool
from dataeff_heads.class_scores import Linear, class_softmax, standardized
from dataeff_heads.class_shares import estimate_shares
from dataeff_heads.committee import MOST_TO_LEARN_FROM, Committee, joined_parts
from dataeff_heads.pool_graph import PoolGraph
from dataeff_heads.pool_space import PoolSpace

_FEWEST_STAND_INS, _MOST_STAND_INS, _STAND_IN_SHARE = 3, 30, 1 / 8
_SCARCE = 0.75
"""A class with less than this part of an equal share counts as scarce."""
_FEW_CLASSES = 10
"""With more classes, the estimate of their shares counts for less."""
_ROUNDS, _SHARPNESS, _OWN_VOTES, _BALANCING_STEPS = 2, 10.0, 2.0, 4
_MOST_GUESSES = 2000
_USUAL_AGREEMENT = 0.9
"""The agreement with the labels that is expected of a good teacher."""
_PRIOR_STRENGTH = 4.0
_USELESS, _TRUSTED = 0.3, 0.8
"""The agreements at which the trust in a teacher is 0 and 1."""
_RANDOM, _LEARNABLE = 0.1, 0.35
"""The same, for the agreement of guesses with each other."""


@attrs.frozen(eq=False)
class Teacher:
    """A classifier of the pool's points, with standardized scores."""

    classifier: Linear
    top_score: float
    """The mean score of the pool's items for their likeliest classes."""
    expected_agreement: float
    """Its `agreement` with labels, before any is seen."""

    @classmethod
    def of(cls, classifier: Linear, points: Array, expected_agreement: float) -> "Teacher":
        classifier = classifier.standardized_on(points)
        top_score = float(classifier.scores(points).max(0).mean())
        return cls(classifier, max(top_score, 1e-6), expected_agreement)

    def agreement(self, points: Array, labels: Array) -> float:
        """Return the labels' mean score, on a scale from chance at 0 to the teacher's own answers at 1."""
        own_scores = self.classifier.scores(points)[labels, np.arange(len(labels))]
        return float(own_scores.mean() / self.top_score)

    def trust(self, points: Array, labels: Array) -> float:
        """Return how far to follow it, from 0 to 1. It has seen no label, so each is a fair test."""
        agreement = self.expected_agreement
        if len(labels):
            # With few classes the top score is low, and one label says little.
            prior_labels = _PRIOR_STRENGTH / self.top_score**2
            evidence = len(labels) / (len(labels) + prior_labels)
            agreement += evidence * (self.agreement(points, labels) - agreement)
        trust = np.interp(agreement, [_USELESS, _TRUSTED], [0, 1])
        # Guesses that do not even agree with each other can agree with a few labels only by chance.
        return float(min(trust, np.interp(self.expected_agreement, [_RANDOM, _LEARNABLE], [0, 1])))

    def as_arrays(self) -> dict[str, Array]:
        return {
            "weights": self.classifier.weights.astype(np.float32),
            "biases": self.classifier.biases.astype(np.float32),
            "numbers": np.array([self.top_score, self.expected_agreement]),
        }


def teachers_of(task: Task, pool: Array) -> list[Teacher]:
    """Return a teacher for the task's class features, and one for its guesses. The pool must have a graph."""
    found = []
    if task.class_features is not None:
        parts = joined_parts(task.columns) or [slice(0, pool.shape[1])]
        edges = [(part.start, part.stop) for part in parts]
        found.append(once_per_pool(_from_names, pool, task.class_features, edges))
    if task.guesses is not None and len(np.unique(task.guesses[task.guesses >= 0])) > 1:
        found.append(once_per_pool(_from_guesses, pool, task.guesses, task.n_classes))
    return [Teacher(Linear(each["weights"], each["biases"]), *each["numbers"].tolist()) for each in found]


def space_of(graph: PoolGraph, pool: Array) -> tuple[PoolSpace, Array]:
    """Return the space that a committee uses, and the points of the pool that it learns from."""
    sample = pool[graph.kept[:MOST_TO_LEARN_FROM]]
    space = PoolSpace.of(sample)
    return space, space.sphere.points(sample)


def _from_names(pool: Array, class_features: Array, edges: Sequence[tuple[int, int]]) -> dict[str, Array]:
    """Learn from the items of which the names are surest. `edges` bound each joined encoder's features."""
    graph = PoolGraph.of(pool)
    assert graph is not None
    space, points = space_of(graph, pool)
    zero_shot = _zero_shot(points, class_features, [slice(*pair) for pair in edges])
    scores = zero_shot.scores(points)
    rows, labels = _stand_ins(scores)
    committee = Committee(graph, pool, pool[graph.kept[rows]], labels)
    discriminant = committee.fit(np.arange(len(rows))).discriminant
    vote = (zero_shot + discriminant.standardized_on(points)).standardized_on(points)
    shares = _expected_shares(estimate_shares(scores, zero_shot.weights))
    return Teacher.of(_refined(vote, space, points, shares), points, _USUAL_AGREEMENT).as_arrays()


def _zero_shot(points: Array, class_features: Array, parts: Sequence[slice]) -> Linear:
    """Return the products with the class features, less each class's mean, with all parts counting alike."""
    centre = points.mean(0)
    weights = np.zeros((len(class_features), points.shape[1]), np.float32)
    for part in parts:
        names = class_features[:, part] - class_features[:, part].mean(0)
        deviation = (names @ (points[:, part] - centre[part]).T).std()
        if deviation:
            weights[:, part] = names / deviation
    return Linear(weights, -weights @ centre[:, None]).standardized_on(points)


def _stand_ins(scores: Array) -> tuple[Array, Array]:
    """Return the rows of each class's surest items, and their classes."""
    n_classes, count = scores.shape
    per_class = int(np.clip(_STAND_IN_SHARE * count / n_classes, _FEWEST_STAND_INS, _MOST_STAND_INS))
    margins = scores - np.partition(scores, -2, axis=0)[-2]
    rows = np.argsort(-margins, axis=1, kind="stable")[:, :per_class]
    return rows.ravel(), np.repeat(np.arange(n_classes), per_class)


def _expected_shares(estimated: Array) -> Array:
    """Return equal shares, but for the classes that seem scarce."""
    n_classes = len(estimated)
    capped = np.minimum(estimated, _SCARCE / n_classes)
    belief = min(1, _FEW_CLASSES / n_classes)
    return np.asarray(belief * capped / capped.sum() + (1 - belief) / n_classes)


def _refined(vote: Linear, space: PoolSpace, points: Array, shares: Array) -> Linear:
    """Return the vote joined by a discriminant that learns from it, with the classes held to these shares."""
    classifier = vote
    offsets = np.zeros((len(shares), 1), np.float32)
    for _ in range(_ROUNDS):
        logits = _SHARPNESS * classifier.scores(points)
        offsets = _balancing_offsets(logits, shares, offsets)
        soft = class_softmax(logits + offsets)
        masses = soft.sum(1, keepdims=True)
        means = soft @ points / masses
        discriminant = Linear(*space.discriminant(means, means, masses / len(points)))
        classifier = (vote + discriminant.standardized_on(points) * _OWN_VOTES).standardized_on(points)
    offsets = _balancing_offsets(_SHARPNESS * classifier.scores(points), shares, offsets)
    # Only half of the offsets, since the shares are rough.
    return Linear(classifier.weights, classifier.biases + offsets / _SHARPNESS / 2)


def _balancing_offsets(logits: Array, shares: Array, offsets: Array) -> Array:
    """Move the offsets on the logits so that the classes' mean probabilities approach the shares."""
    for _ in range(_BALANCING_STEPS):
        found = class_softmax(logits + offsets).mean(1, keepdims=True)
        offsets = offsets + np.log(shares[:, None] / found, dtype=np.float32)
    return offsets


def _from_guesses(pool: Array, guesses: Array, n_classes: int) -> dict[str, Array]:
    """Learn from the guesses as from labels, and see how well a third of them follows from the rest."""
    graph = PoolGraph.of(pool)
    assert graph is not None
    space, points = space_of(graph, pool)

    def learnt_from(rows: Array) -> Teacher:
        from sklearn.linear_model import Ridge

        guessed, labels = np.unique(guesses[rows], return_inverse=True)
        # A class that is never guessed keeps the neutral score 0.
        scores = np.zeros((n_classes, len(points)), np.float32)
        if len(guessed) > 1:
            committee = Committee(graph, pool, pool[rows], labels)
            members = committee.fit(np.arange(len(rows)))
            blended = np.tensordot(committee.usual_weights(), members.scores(committee.pool), 1)
            scores[guessed] = standardized(blended)
        imitation = Ridge(alpha=0.1).fit(points, scores.T)
        return Teacher.of(Linear(imitation.coef_, imitation.intercept_[:, None]), points, 0)

    rows = np.flatnonzero(guesses >= 0)[:_MOST_GUESSES]
    held_out = rows[::3]
    trial = learnt_from(np.setdiff1d(rows, held_out))
    agreement = trial.agreement(space.sphere.points(pool[held_out]), guesses[held_out])
    return attrs.evolve(learnt_from(rows), expected_agreement=min(agreement, _USUAL_AGREEMENT)).as_arrays()
