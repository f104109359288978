"""Asks a selector what to label, and checks its answer."""

import functools
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.base.seeding import seed_globals
from dataeff_core.contract.query import Query
from dataeff_core.contract.samples import Array, Samples, to_unit_floats
from dataeff_core.contract.traits import Traits
from dataeff_core.execution.fitted import Fitted
from dataeff_core.execution.lesson import Lesson
from dataeff_core.frozen.probe import fit_probe

if TYPE_CHECKING:
    from dataeff_core.execution.bench import Bench


@attrs.define(eq=False)
class Asker:
    """The bench gives the selector, the learner, the seed and the clock."""

    bench: "Bench"
    images: Array
    n_classes: int

    @cached_property
    def _pool(self) -> Array:
        pool = to_unit_floats(self.images)
        pool.flags.writeable = False  # all rounds share it
        return pool

    @cached_property
    def _unsupervised_features(self) -> Array | None:
        return Traits.of(self.bench.learner, "learner").pool_features(
            self._pool, self.n_classes, self.bench.device
        )

    def ask(self, labelled: Array, known: Samples, count: int) -> Array:
        """`count` further rows. `known` are the samples in the rows `labelled`."""
        bench = self.bench
        seed = int(bench.random("selector").randint(2**31 - 1))
        lesson = Lesson(known, None, self.n_classes, seed, unlabelled=self.images, renumber=True)
        # On a bench of its own, since the selector's time covers this.
        fitted = functools.cache(lambda: lesson.teach(attrs.evolve(bench), bench.learner, bench.regularizer))
        query = Query(
            pool=self._pool,
            labelled=labelled.copy(),
            labels=known.labels.copy(),
            count=count,
            n_classes=self.n_classes,
            seed=seed,
            device=bench.device,
            features=functools.cache(lambda: self._features(fitted if known else None)),
            probabilities=functools.cache(lambda: self._probabilities(fitted() if known else None)),
        )
        seed_globals(seed)
        return _checked(
            np.asarray(bench.timed(bench.selector.choose, query)), labelled, count, len(self.images)
        )

    def _features(self, fitted: Callable[[], Fitted] | None) -> Array:
        if self._unsupervised_features is not None:
            return self._unsupervised_features.copy()
        if fitted and hasattr(fitted().model, "features"):
            return fitted().encode(self.images)
        return _pixels(self.images)

    def _probabilities(self, fitted: Fitted | None) -> Array:
        if fitted is None:
            return np.full((len(self.images), self.n_classes), 1 / self.n_classes)
        if (probabilities := fitted.classify(self.images)[1]) is not None:
            return probabilities
        encode = fitted.encode if hasattr(fitted.model, "features") else _pixels
        probe = fit_probe(encode(fitted.train.images), fitted.train.labels, self.n_classes)
        return probe.probabilities(encode(self.images))


def _pixels(images: Array) -> Array:
    return to_unit_floats(images).reshape(len(images), -1)


def _checked(rows: Array, labelled: Array, count: int, n_pool: int) -> Array:
    if rows.shape != (count,) or rows.dtype.kind not in "iu":
        raise ContractError(
            f"choose() returned shape {rows.shape} of type {rows.dtype}. Return {count} row numbers."
        )
    if rows.min() < 0 or rows.max() >= n_pool:
        raise ContractError(
            f"choose() returned rows from {rows.min()} to {rows.max()}. The pool has {n_pool}."
        )
    if len(np.setdiff1d(rows, labelled)) < count:
        raise ContractError("choose() returned a row twice, or one of query.labelled. Return new rows.")
    return rows.astype(np.int64)
