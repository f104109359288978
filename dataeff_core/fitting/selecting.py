"""Asks a selector what to label, and checks its answer."""

import functools
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from dataeff_core.base.errors import ContractError
from dataeff_core.base.seeding import call_seeded
from dataeff_core.contract.items import as_vectors, prepared
from dataeff_core.contract.query import Query
from dataeff_core.contract.samples import Array, Samples
from dataeff_core.contract.targets import Target
from dataeff_core.contract.traits import Traits
from dataeff_core.fitting.fitter import FitRequest, Fitter
from dataeff_core.fitting.model import TrainedModel
from dataeff_core.fitting.prior import Prior
from dataeff_core.fitting.probe import fit_probe


@attrs.define(eq=False)
class SelectorRunner:
    """Runs a selector on one pool. It sees that through the fitter's first candidate, which is not tuned."""

    selector: Any
    fitter: Fitter
    pool: Array
    classes: Sequence[str]
    seed: int
    prior: Prior = Prior()

    def choose(self, labelled: Array, known: Samples, count: int) -> Array:
        """Return `count` further rows of the pool. `known` are the samples in the rows `labelled`."""
        request = FitRequest(
            known, self.classes, self.seed, unlabelled=self.pool, renumber=True, prior=self.prior
        )
        untuned = attrs.evolve(self.fitter, candidates=self.fitter.candidates[:1])
        trained = functools.cache(lambda: untuned.fit(request) if known else None)
        query = Query(
            pool=self._prepared_pool,
            labelled=labelled.copy(),
            labels=known.labels.copy(),
            count=count,
            n_classes=len(self.classes),
            seed=self.seed,
            device=self.fitter.device,
            features=functools.cache(lambda: self._features(trained)),
            probabilities=functools.cache(
                lambda: self._uncertainty("probabilities", trained(), known.target)
            ),
            intervals=functools.cache(lambda: self._uncertainty("intervals", trained(), known.target)),
        )
        rows = call_seeded(self.seed, lambda: self.selector.choose(query))
        return _checked(np.asarray(rows), labelled, count, len(self.pool))

    @cached_property
    def _prepared_pool(self) -> Array:
        pool = prepared(self.pool, self.fitter.inputs)
        pool.flags.writeable = False  # all rounds share it
        return pool

    @cached_property
    def _unsupervised_features(self) -> Array | None:
        traits = Traits.of(self.fitter.candidates[0].learner, "learner")
        return traits.pool_features(self._prepared_pool, len(self.classes), self.fitter.device)

    def _features(self, trained: Callable[[], TrainedModel | None]) -> Array:
        if self._unsupervised_features is not None:
            return self._unsupervised_features.copy()
        return self._encode(trained(), self.pool)

    def _encode(self, trained: TrainedModel | None, items: Array) -> Array:
        has_features = trained and hasattr(trained.model, "features")
        return trained.encode(items) if trained and has_features else as_vectors(items, self.fitter.inputs)

    def _uncertainty(self, wanted: str, trained: TrainedModel | None, target: Target) -> Array:
        if wanted != target.uncertainty:
            raise ContractError(
                f"For {target.plural}, call query.{target.uncertainty}() in place of {wanted}()."
            )
        if trained is None:
            return target.uncertainty_without_labels(len(self.pool), len(self.classes))
        _, uncertainty = trained.classify(self.pool)
        if uncertainty is not None:
            return uncertainty
        if not target.is_stratified:
            raise ContractError(f"The selector needs {wanted}, and the learner's model gives none.")
        probe = fit_probe(self._encode(trained, trained.train.items), trained.train.labels, len(self.classes))
        return probe.probabilities(self._encode(trained, self.pool))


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
