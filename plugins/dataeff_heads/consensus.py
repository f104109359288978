"""The head `consensus`."""

import math
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, InputError, Samples, Task
from dataeff_heads.class_scores import Linear
from dataeff_heads.committee import Advice, Committee, are_uneven, joined_parts
from dataeff_heads.consensus_model import ConsensusModel
from dataeff_heads.kernel import LARGEST_SYSTEM, Kernel
from dataeff_heads.models import KernelModel, LinearModel, restore, seen_class_biases
from dataeff_heads.pool_graph import PoolGraph
from dataeff_heads.probe import Probe
from dataeff_heads.proker import ProKeR
from dataeff_heads.teachers import Teacher, space_of, teachers_of

_TEACHERS_WORTH = 4.0
"""A trusted teacher counts as so many labels per class, if there are few classes."""
_FEW_CLASSES = 10
_LEAST_TRUST = 0.01


@attrs.frozen
class Consensus:
    """Combines several classifiers that also learn from the unlabelled items, weighed by the labels.

    They are kernel ridge, graph propagation and a self-trained discriminant. It also learns from the classes'
    names and from guesses, and then needs no label.
    """

    paper: ClassVar[str] = "dataeff's own"
    inputs: ClassVar[tuple[str, ...]] = ("vectors",)
    uses_unlabelled: ClassVar[bool] = True
    uses_class_features: ClassVar[bool] = True
    uses_guesses: ClassVar[bool] = True

    restore = staticmethod(restore)

    def differs_from_format_1(self, labels: Array) -> bool:
        """Return whether a saved model of format 1 with these labels now answers otherwise."""
        return are_uneven(np.bincount(labels))

    def fit(self, task: Task) -> ConsensusModel | KernelModel | LinearModel:
        if len(task.train) > LARGEST_SYSTEM or task.n_classes < 2:
            return Kernel().fit(task)
        graph = PoolGraph.of(task.unlabelled)
        if graph is None and task.class_features is not None:  # the labelled items may be enough for a pool
            task = attrs.evolve(task, unlabelled=task.train.items, guesses=None)
            graph = PoolGraph.of(task.unlabelled)
        pool = task.unlabelled
        if pool is None or graph is None:
            return _without_pool(task)

        teachers = teachers_of(task, pool)
        if teachers:
            return _with_teachers(task, graph, pool, teachers)
        if len(np.unique(task.train.labels)) < 2:
            return _without_pool(task)
        return _with_committee(task, graph, pool)


def _without_pool(task: Task) -> KernelModel | LinearModel:
    """Fit a simpler head, where the pool is too small or there is nothing to tell apart."""
    if task.class_features is not None:
        return ProKeR().fit(task)
    if task.train:
        return Kernel().fit(task)
    if task.unlabelled is None or task.guesses is None or not np.any(task.guesses >= 0):
        raise InputError("consensus needs labels, guesses, or an encoder with names=True.")
    guessed = Samples(task.unlabelled, task.guesses).select(task.guesses >= 0)
    return Probe().fit(attrs.evolve(task, train=guessed))


def _with_teachers(
    task: Task, graph: PoolGraph, pool: Array, teachers: list[Teacher]
) -> ConsensusModel | KernelModel:
    """Fit with the teachers' joint advice, whose share falls as labels come and where they contradict it."""
    space, points = space_of(graph, pool)
    labels, n_classes = task.train.labels, task.n_classes
    labelled = space.sphere.points(task.train.items)
    trusts = [max(teacher.trust(labelled, labels), _LEAST_TRUST) for teacher in teachers]
    first, *others = (teacher.classifier * trust for teacher, trust in zip(teachers, trusts, strict=True))
    classifier = sum(others, first).standardized_on(points)
    scale = 1.25 + 0.3 * math.log(n_classes)

    seen = np.unique(labels)
    if len(seen) < 2:
        logits = classifier * (scale * max(trusts))
        return attrs.evolve(KernelModel.linear(space.sphere, logits.weights.T), biases=logits.biases[:, 0])

    if max(trusts) <= _LEAST_TRUST:
        return _with_committee(task, graph, pool)

    per_class = len(labels) / n_classes
    worth = _TEACHERS_WORTH * min(1, math.sqrt(_FEW_CLASSES / n_classes))
    of_seen = Linear(classifier.weights[seen], classifier.biases[seen])
    coverage = len(seen) / n_classes
    advice = Advice(of_seen, share=max(trusts) * worth / (worth + coverage * per_class), scale=scale)
    model = _with_committee(task, graph, pool, advice)

    # The teachers alone speak for a class without labels. They set it against the mean of the committee's
    # classes, whose logits have the mean 0. The more labels have missed it, the rarer it is.
    relative = Linear(
        classifier.weights - of_seen.weights.mean(0), classifier.biases - of_seen.biases.mean(0)
    )
    logits = relative * float(model.blend.weights.sum())
    log_prior = math.log(min(1, 2 * max(trusts)) * worth / (worth + per_class))
    is_unlabelled = np.bincount(labels, minlength=n_classes)[:, None] == 0
    unlabelled_classes = Linear(is_unlabelled * logits.weights, is_unlabelled * (logits.biases + log_prior))
    return attrs.evolve(model, unlabelled_classes=unlabelled_classes)


def _with_committee(
    task: Task, graph: PoolGraph, pool: Array, advice: Advice | None = None
) -> ConsensusModel:
    """Fit to the classes that have labels, and rule out the others."""
    seen, labels = np.unique(task.train.labels, return_inverse=True)
    parts = joined_parts(task.columns)
    committee = Committee(graph, pool, task.train.items, labels, parts=parts, advice=advice)
    no_weights = np.zeros((task.n_classes, committee.points.shape[1]), np.float32)
    biases = seen_class_biases(task.train.labels, task.n_classes)
    return ConsensusModel(
        committee=committee,
        blend=committee.blend(),
        members=committee.fit(np.arange(len(labels))),
        placement=np.eye(task.n_classes, dtype=np.float32)[seen],
        unlabelled_classes=Linear(no_weights, biases[:, None]),
    )
