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
_MOST_BEND = 0.85
"""A column moves this far towards its ranks if its skewness is 1 or more, and less if it is less."""
_REACH = 1.5
"""No one of n values lies over √n standard deviations out. A new one is held within this many times that."""


@attrs.frozen(eq=False, kw_only=True)
class Space(PlainData):
    """Two views of vectors, each with a total variance of about 1: one linear, and one bent towards ranks."""

    centre: Array
    scale: Array
    bound: float
    """The furthest that a feature lies from 0. A few rows tell little of what is far from them."""
    groups: Array
    """For each feature, the number of its source. The features of one source share a length scale."""
    knots: Array
    """Each feature's quantiles in the linear view, (features, quantiles). With no rows, nothing is bent."""
    ranks: Array
    """The standardized ranks of the knots."""
    bends: Array
    """The share of the way that each feature moves to its rank."""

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
        bound = _REACH * np.sqrt(len(sample) / (total_variance if is_table else 1))
        linear = (sample - centre) / scale
        to_bend = linear if is_table and uses_ranks else linear[:, :0]
        knots, ranks = _knots_and_ranks(to_bend)
        return cls(
            centre=centre,
            scale=scale,
            bound=bound,
            groups=groups,
            knots=knots,
            ranks=ranks,
            bends=_MOST_BEND * _skewness(to_bend).clip(max=1),
        )

    def views(self, vectors: Array) -> tuple[Array, Array]:
        """Return the linear view and the bent one. In that, a skewed column's small values lie apart."""
        linear = ((vectors - self.centre) / self.scale).clip(-self.bound, self.bound)
        bent = linear.copy()
        for feature in np.flatnonzero(self.bends):
            values = linear[:, feature]
            ranks = np.interp(values, self.knots[feature], self.ranks[feature])
            bent[:, feature] += self.bends[feature] * (ranks - values)
        return linear, bent


def _column_scales(sample: Array) -> Array:
    """Return each column's standard deviation. A flag goes by its range, so that a rare one stays small."""
    least, most = sample.min(axis=0), sample.max(axis=0)
    is_flag = np.all((sample == least) | (sample == most), axis=0)
    scales = np.where(is_flag, _FLAG_SCALE * (most - least), sample.std(axis=0))
    return np.where(most > least, scales, 1.0)


def _skewness(centred: Array) -> Array:
    """Return the size of each column's skewness."""
    spreads = centred.std(axis=0)
    return np.asarray(np.abs(np.mean((centred / np.where(spreads > 0, spreads, 1)) ** 3, axis=0)))


def _knots_and_ranks(linear: Array) -> tuple[Array, Array]:
    """Return each column's quantiles, and their ranks on the scale of the column. Ties share a rank."""
    knots = np.quantile(linear, _QUANTILES, axis=0, method="inverted_cdf").T
    ranks = np.zeros(knots.shape)
    for feature, values in enumerate(np.sort(linear.T)):
        of_values = values.searchsorted(values, "left") + values.searchsorted(values, "right")
        of_knots = values.searchsorted(knots[feature], "left") + values.searchsorted(knots[feature], "right")
        ranks[feature] = (of_knots - of_values.mean()) / (of_values.std() or 1) * values.std()
    return knots, ranks
