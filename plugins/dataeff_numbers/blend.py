"""The default head for numbers: a Gaussian process and a forest, on scales that suit the data."""

from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Task
from dataeff_numbers.batches import sample_rows
from dataeff_numbers.head import NumberHead
from dataeff_numbers.kernel import MOST_TO_TUNE_ON, Evidence, Kernel
from dataeff_numbers.posterior import Posterior, conditioned
from dataeff_numbers.space import Space
from dataeff_numbers.warp import Warp, likeliest_warp
from dataeff_tables.number_labels import Examples, around, error_bound
from dataeff_tables.regression_forest import regression_trees
from dataeff_tables.states import PlainData
from dataeff_tables.trees import Trees

_TREES = 60
_USUAL_TREE_SHARE, _LABELS_BEHIND_IT = 0.25, 20
_SLACK_OF_INTERVALS = 2.0


@attrs.frozen(eq=False, kw_only=True)
class BlendModel(PlainData):
    """A weighted mean of a process and a forest on warped labels, which is turned back to their scale."""

    posterior: Posterior
    trees: Trees
    tree_share: float
    warp: Warp
    centre: float
    scale: float
    usual_error: float
    """The root mean square of the left-out errors, on the warped scale."""
    errors: Array
    """The sizes of the left-out errors, in the process's spreads."""

    def predict(self, vectors: Array) -> Array:
        return self.centre + self.scale * self._expected(self._warped(vectors))

    def intervals(self, vectors: Array, level: float) -> Array:
        warped = self._warped(vectors)
        half_widths = error_bound(self.errors, level) * self.posterior.spreads(vectors)
        low, high = self.warp.undo(around(warped, half_widths), _SLACK_OF_INTERVALS).T
        # The mean of a skewed label can lie outside a narrow interval around its median.
        expected = self._expected(warped)
        ends = np.column_stack([low.clip(max=expected), high.clip(min=expected)])
        return np.asarray(self.centre + self.scale * ends)

    def _warped(self, vectors: Array) -> Array:
        of_process = self.posterior.means(vectors)
        return np.asarray(of_process + self.tree_share * (self.trees.means(vectors)[:, 0] - of_process))

    def _expected(self, warped: Array) -> Array:
        """Return the mean value, if errors on the warped scale are normal. Undoing alone gives the median."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(7)
        return np.asarray(
            self.warp.undo(warped[:, None] + self.usual_error * nodes) @ weights / weights.sum()
        )


@attrs.frozen
class Blend(NumberHead):
    """Averages a Gaussian process and a forest, after evening out skewed columns and skewed labels.

    It takes the columns' scales and ranks from the unlabelled items, where there are any.
    """

    title: ClassVar[str] = "Blend"
    paper: ClassVar[str] = "dataeff's own"
    uses_unlabelled: ClassVar[bool] = True

    restore = BlendModel.restore

    def fit(self, task: Task) -> BlendModel:
        examples = Examples.of(task.train)
        vectors = examples.vectors
        space = Space.of(_known_vectors(vectors, task.unlabelled), task.columns, uses_ranks=True)
        kernel, warp = _kernel_and_warp(space, vectors, examples.values)
        values = warp.apply(examples.values)
        posterior, of_process = conditioned(kernel, vectors, values)
        trees, of_trees = regression_trees(
            vectors, values[:, None], count=_TREES, columns=None, seed=task.seed
        )

        differences = of_trees[:, 0] - of_process.means
        tree_share = _tree_share(values - of_process.means, differences)
        left_out = attrs.evolve(of_process, means=of_process.means + tree_share * differences)
        return BlendModel(
            posterior=posterior,
            trees=trees,
            tree_share=tree_share,
            warp=warp,
            centre=examples.centre,
            scale=examples.scale,
            usual_error=np.sqrt(np.mean(np.square(values - left_out.means))),
            errors=left_out.errors(values),
        )


def _known_vectors(labelled: Array, pool: Array | None) -> Array:
    """Return the vectors from which the columns' scales are taken: the pool, unless it is the smaller set."""
    return labelled if pool is None or len(pool) < len(labelled) else pool


def _kernel_and_warp(space: Space, vectors: Array, values: Array) -> tuple[Kernel, Warp]:
    """Tune the kernel, choose the warp under it, and tune it again for the warped values."""
    rows = sample_rows(len(values), MOST_TO_TUNE_ON)
    evidence = Evidence(space, vectors[rows])
    settings = evidence.best_settings(values[rows])
    warp = likeliest_warp(values, rows, evidence.precision(settings))
    if warp.strength:
        settings = evidence.best_settings(warp.apply(values[rows]), start=settings)
    return Kernel.of(space, settings), warp


def _tree_share(errors: Array, differences: Array) -> float:
    """Return the share of the trees' differences that best mends the process's left-out errors.

    With few labels it stays near the usual share.
    """
    prior = _LABELS_BEHIND_IT * np.mean(errors**2)
    if not prior:
        return _USUAL_TREE_SHARE
    share = (differences @ errors + prior * _USUAL_TREE_SHARE) / (differences @ differences + prior)
    return float(np.clip(share, 0, 1))
