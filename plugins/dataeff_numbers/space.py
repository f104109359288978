"""The scale on which a Gaussian process compares items."""

from collections.abc import Sequence

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.contract import Column
from dataeff_numbers.batches import sample_rows
from dataeff_tables.states import PlainData

_MOST_ROWS = 4000
_WIDEST_TABLE = 128
"""Wider vectors of unknown origin are taken for an embedding."""
_EMBEDDINGS = ("text", "encoder")
_FLAG_SCALE = 0.8
_QUANTILES = np.linspace(0, 1, 65)
_RANK_SHARE = 0.7


@attrs.frozen(eq=False, kw_only=True)
class Space(PlainData):
    """Two views of vectors, each with a total variance of about 1: one linear, and one bent towards ranks."""

    centre: Array
    scale: Array
    groups: Array
    """For each feature, the number of its source. The features of one source share a length scale."""
    knots: Array
    """Each feature's quantiles in the linear view, (features, quantiles). With no rows, nothing is bent."""
    ranks: Array
    """The standardized ranks of the knots."""

    @classmethod
    def of(cls, vectors: Array, columns: Sequence[Column] = (), *, uses_ranks: bool) -> "Space":
        """Standardize each feature of a table. An embedding is scaled as a whole, which keeps its angles."""
        sample = vectors[sample_rows(len(vectors), _MOST_ROWS)].astype(float)
        width = sample.shape[1]
        if columns:
            is_table = not any(column.kind in _EMBEDDINGS for column in columns)
            groups = np.unique([column.name for column in columns], return_inverse=True)[1]
        else:
            is_table = width <= _WIDEST_TABLE
            groups = np.arange(width) if is_table else np.zeros(width, int)

        centre = sample.mean(axis=0)
        scale = _column_scales(sample) if is_table else np.ones(width)
        total_variance = (sample / scale).var(axis=0).sum() if np.ptp(sample, axis=0).any() else 1
        scale *= np.sqrt(total_variance)
        knots = ranks = np.empty((0, len(_QUANTILES)))
        if is_table and uses_ranks:
            knots, ranks = _knots_and_ranks((sample - centre) / scale)
        return cls(centre=centre, scale=scale, groups=groups, knots=knots, ranks=ranks)

    def views(self, vectors: Array) -> tuple[Array, Array]:
        """Return the linear view and the bent one. In that, a skewed column's small values lie apart."""
        linear = (vectors - self.centre) / self.scale
        bent = linear.copy()
        for feature, (knots, ranks) in enumerate(zip(self.knots, self.ranks, strict=True)):
            values = linear[:, feature]
            bent[:, feature] += _RANK_SHARE * (np.interp(values, knots, ranks) - values)
        return linear, bent


def _column_scales(sample: Array) -> Array:
    """Return each column's standard deviation. A flag goes by its range, so that a rare one stays small."""
    least, most = sample.min(axis=0), sample.max(axis=0)
    is_flag = np.all((sample == least) | (sample == most), axis=0)
    scales = np.where(is_flag, _FLAG_SCALE * (most - least), sample.std(axis=0))
    return np.where(most > least, scales, 1.0)


def _knots_and_ranks(linear: Array) -> tuple[Array, Array]:
    """Return each column's quantiles, and their ranks on the scale of the column. Ties share a rank."""
    knots = np.quantile(linear, _QUANTILES, axis=0, method="inverted_cdf").T
    ranks = np.zeros(knots.shape)
    for feature, values in enumerate(np.sort(linear.T)):
        of_values = values.searchsorted(values, "left") + values.searchsorted(values, "right")
        of_knots = values.searchsorted(knots[feature], "left") + values.searchsorted(knots[feature], "right")
        ranks[feature] = (of_knots - of_values.mean()) / (of_values.std() or 1) * values.std()
    return knots, ranks
