"""What every learner of numbers does with its labels: prepare them, and turn their errors into intervals."""

import math

import attrs
import numpy as np

from dataeff_core import Array, Samples
from dataeff_core.contract import item_keys

_COPIES_PER_ROW = 10
_MOST_WILD, _LABELS_PER_WILD, _WILD_GAP = 3, 5, 5.0
_STEP = 2.0**-20
_MOST_DEGREES_OF_FREEDOM = 10
_ALLOWANCE = 0.7


@attrs.frozen(eq=False, kw_only=True)
class Examples:
    """Vectors with values of mean 0 and variance 1, or all 0. A label was `centre + scale * value`."""

    vectors: Array
    values: Array
    centre: float
    scale: float

    @classmethod
    def of(cls, train: Samples) -> "Examples":
        """Drop the copies of a row, move wild labels in, and standardize."""
        rows = _without_copies(train)
        labels = tamed(train.labels[rows])
        median = float(np.median(labels))
        reach = float(np.abs(labels - median).max())
        if not reach:
            return cls(vectors=train.items[rows], values=np.zeros(len(rows)), centre=median, scale=1.0)
        bounded = (labels - median) / reach  # so that no square overflows
        values = (bounded - bounded.mean()) / bounded.std()
        return cls(
            vectors=train.items[rows],
            values=np.round(values / _STEP) * _STEP,  # so that the labels' unit breaks no tie
            centre=median + reach * bounded.mean(),
            scale=reach * bounded.std(),
        )

    def in_labels_unit(self, errors: Array) -> Array:
        """Return the sizes of the values' errors in the labels' unit. Each is at least their rounding."""
        rounding = _STEP if self.values.any() else 0
        return np.asarray(self.scale * np.abs(errors).clip(min=rounding))


def _without_copies(train: Samples) -> Array:
    """Return the rows to learn from. Of a vector that repeats with one label, only every tenth counts.

    A copy would pass for proof that the labels have no noise. Repeats whose labels differ all count.
    """
    rows_of: dict[object, list[int]] = {}
    for row, key in enumerate(item_keys(train.items)):
        rows_of.setdefault(key, []).append(row)
    labels = train.labels.tolist()
    kept = []
    for rows in rows_of.values():
        are_copies = len({labels[row] for row in rows}) == 1
        kept += rows[::_COPIES_PER_ROW] if are_copies else rows
    return np.sort(kept)


def tamed(labels: Array) -> Array:
    """Return the labels with the wild ones, such as -9999, moved to the ends of the others' range.

    Up to three are wild if they lie over five times as far from the median as all others.
    """
    distances = np.abs(labels - np.median(labels))
    descending = np.sort(distances)[::-1]
    for n_wild in range(min(_MOST_WILD, len(labels) // _LABELS_PER_WILD), 0, -1):
        reach = descending[n_wild]
        if 0 < _WILD_GAP * reach < descending[n_wild - 1]:
            others = labels[distances <= reach]
            return np.asarray(labels.clip(others.min(), others.max()))
    return labels


def after_tuning(errors: Array) -> Array:
    """Return the sizes of left-out errors, enlarged since the same labels chose the model's settings."""
    return np.abs(errors) * (1 + _ALLOWANCE / math.sqrt(len(errors)))


def error_bound(errors: Array, level: float) -> float:
    """Return the size that a new error stays within at this level, given the sizes of left-out errors.

    The k-th smallest of n bounds k / (n + 1) of the new ones. Beyond the largest, Student's t gives the tail.
    """
    from scipy.special import stdtrit

    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.9, not {level}")
    count = len(errors)
    highest_level = count / (count + 1)
    if level <= highest_level:
        return float(np.interp(level * (count + 1), np.arange(count + 1), np.r_[0, np.sort(errors)]))
    if count < 2 or not errors.any():
        return math.inf
    degrees = min(count - 1, _MOST_DEGREES_OF_FREEDOM)
    return float(errors.max() * stdtrit(degrees, (1 + level) / 2) / stdtrit(degrees, (1 + highest_level) / 2))


def around(centres: Array, half_widths: Array | float) -> Array:
    """Return intervals, (N, 2)."""
    return np.column_stack([centres - half_widths, centres + half_widths])
