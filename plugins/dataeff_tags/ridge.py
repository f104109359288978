"""Kernel ridge regression with its leave-one-out predictions, in bounded time and memory."""

from collections.abc import Callable, Sequence

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_heads.models import row_batches

_CENTRES = 2000
_FEWEST_TO_SCORE = 400
_MOST_TO_SCORE = 2000
_JITTER = 1e-13
"""Times a system's trace, it is added to the diagonal, since copies among the items make that singular."""


@attrs.frozen(eq=False, kw_only=True)
class RidgeFit:
    """A fitted regression. Its centres are the first of its items."""

    dual_weights: Array
    """(centres, targets). Predictions are an item's kernel with the centres, times these."""
    left_out: Array
    """(items, targets): what the fit to all others predicts for each of the last items, or for all."""


def centre_count(n_items: int) -> int:
    """Return how many labelled items to make centres. While that is all of them, the regression is exact."""
    return _CENTRES if n_items >= _CENTRES + _FEWEST_TO_SCORE else n_items


def fit_ridges(
    kernel: Callable[[slice], Array], targets: Array, *, n_centres: int, penalties: Sequence[float]
) -> list[RidgeFit]:
    """Return a fit for each penalty. `kernel` gives some items' rows of the float64 kernel with the centres.

    All items are fitted, by kernels around the first `n_centres`. Rasmussen and Williams (2006) call that
    the subset of regressors.
    """
    from scipy.linalg import cho_solve, cholesky, solve_triangular

    of_centres = kernel(slice(n_centres))
    products = of_centres.T @ of_centres
    moments = of_centres.T @ targets[:n_centres].astype(float)
    for batch in row_batches(len(targets) - n_centres, n_centres):
        rows = slice(n_centres + batch.start, n_centres + batch.stop)
        of_rows = kernel(rows)
        products += of_rows.T @ of_rows
        moments += of_rows.T @ targets[rows].astype(float)
    products[np.diag_indices(n_centres)] += _JITTER * (1 + np.trace(products))

    # A centre is fitted more closely than a new item, so only the others are scored if there are any.
    n_others = len(targets) - n_centres
    n_scored = min(n_others, _MOST_TO_SCORE) if n_others else n_centres
    scored = slice(-n_scored, None)
    of_scored = kernel(scored) if n_others else of_centres

    fits = []
    for penalty in penalties:
        factor = cholesky(products + penalty * of_centres, lower=True)
        dual_weights = cho_solve((factor, True), moments)
        leverages = np.square(solve_triangular(factor, of_scored.T, lower=True)).sum(0)
        errors = (targets[scored] - of_scored @ dual_weights) / (1 - leverages[:, None])
        fits.append(RidgeFit(dual_weights=dual_weights, left_out=targets[scored] - errors))
    return fits
