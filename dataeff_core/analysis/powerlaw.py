"""Extrapolates a learning curve by an inverse power law: error = floor + scale · size^(−exponent).

The error is 1 less the score, which may be an accuracy, an F1 or an R².
"""

import math
from collections.abc import Sequence

import attrs
import numpy as np
import scipy

from dataeff_core.analysis.stats import estimate_mean
from dataeff_core.analysis.tracks import Row, Track
from dataeff_core.contract.samples import Array

LEAST_SIZES = 4
MOST_SIZES = 5
"""Only the largest sizes are fitted: the first few labels rarely follow the law."""
REACH = 20
"""How many times the largest measured size a forecast may look ahead."""
_MISFIT = 0.03
"""Real curves leave the law by about this share of their error at each size,"""
_DRIFT = 0.05
"""and by this much more for each doubling beyond the last."""
_SHARE_WITHOUT_FLOOR = 0.3
_SAMPLES = 4000


class Unsupported(Exception):
    """The curve does not support a forecast. `advice` says what to run next."""

    def __init__(self, reason: str, advice: str | None = None) -> None:
        super().__init__(reason)
        self.advice = advice


@attrs.frozen
class Interval:
    """A median and a 95% interval. An end is None where it lies beyond the forecast's reach."""

    value: float
    low: float | None
    high: float | None


@attrs.frozen(eq=False)
class PowerLaw:
    """Laws drawn in proportion to how well each fits."""

    smallest: float
    largest: float
    floor: Array
    scale: Array
    exponent: Array
    departure: Array
    """How far the curve leaves each law, in standard deviations."""
    least: float = 0.0
    """The lowest score that there can be."""

    def _errors(self, size: float) -> Array:
        doublings = max(0.0, float(np.log2(size / self.largest)))
        law = self.floor + self.scale * (size / self.largest) ** -self.exponent
        return np.asarray(law * np.exp(self.departure * np.hypot(_MISFIT, _DRIFT * doublings)))

    def accuracy_at(self, size: float) -> Interval:
        if not self.smallest <= size <= REACH * self.largest:
            raise Unsupported(
                f"it reaches from {self.smallest:g} to {REACH * self.largest:g}, not to {size:g}",
                f"run a size of {size if size < self.smallest else math.ceil(size / REACH):g} or more",
            )
        scores = np.clip(1 - self._errors(size), self.least, 1)
        value, low, high = np.quantile(scores, [0.5, 0.025, 0.975]).tolist()
        return Interval(value, low, high)

    def size_for(self, accuracy: float) -> Interval:
        sizes = np.geomspace(self.smallest, REACH * self.largest, 500)
        reached = np.array([np.mean(self._errors(size) <= 1 - accuracy) for size in sizes])
        if reached[0] >= 0.5:
            raise Unsupported(
                f"the target is already reached at {self.smallest:g}", "run smaller sizes to narrow it"
            )
        low, value, high = (next(iter(sizes[reached >= q].tolist()), None) for q in (0.025, 0.5, 0.975))
        if value is None:
            raise Unsupported(
                f"the target is not expected within {REACH} times the largest size, {self.largest:g}",
                f"run a size of {4 * self.largest:g}, or try a better learner",
            )
        return Interval(value, low, high)


def curve_of(track: Track, row: Row) -> tuple[list[float], list[float], list[float]]:
    """Return the sizes with two or more repeats, their mean accuracies and their standard errors."""
    metric = track.accuracy_metric(track.summary["metric"]) or ""
    columns = {size: row.column(point, metric) for point, size in track.sizes.items()}
    sizes = sorted(size for size, column in columns.items() if len(column) > 1)
    means = [estimate_mean(columns[size], track.summary["trim"]) for size in sizes]
    # The interval's margin, not the bare standard error: with few repeats the spread itself is uncertain.
    return sizes, [each.mean for each in means], [(each.margin or 0) / 1.96 for each in means]


def fit_power_law(sizes: Sequence[float], accuracies: Sequence[float], errors: Sequence[float]) -> PowerLaw:
    """Fit to the mean accuracies, with their standard `errors`, at increasing sizes."""
    if len(sizes) < LEAST_SIZES:
        raise Unsupported(
            f"it has {len(sizes)} sizes with two or more repeats, and a fit needs {LEAST_SIZES}",
            f"run {LEAST_SIZES} sizes, each about twice the last, with 3 repeats or more",
        )
    curve = np.array([sizes, accuracies, errors])
    try:
        return _fit(curve[:, -MOST_SIZES:])
    except Unsupported:
        return _fit(curve[:, -LEAST_SIZES:])


def _fit(curve: Array) -> PowerLaw:
    sizes, accuracies, errors = curve
    wrong = 1 - accuracies
    if accuracies[-1] <= 0:
        raise Unsupported("its score is not yet above 0", f"run a size of {4 * sizes[-1]:g}")
    if wrong.min() <= 0:
        raise Unsupported("it is already perfect at some size", "run it on a larger or harder test set")
    noise = np.hypot(errors, _MISFIT * wrong)
    if wrong[0] - wrong[-1] < 2 * np.hypot(noise[0], noise[-1]):
        raise Unsupported(
            "it does not rise clearly above its noise", f"run more repeats, and a size of {4 * sizes[-1]:g}"
        )
    grid = np.meshgrid(np.linspace(0, wrong.min(), 150, endpoint=False), np.linspace(0.02, 2, 200))
    floor, exponent = (axis.ravel() for axis in grid)
    # For a given floor and exponent, the best scale is a weighted least-squares solution.
    shape = (sizes / sizes[-1]) ** -exponent[:, None] / noise
    above_floor = (wrong - floor[:, None]) / noise
    precision = (shape**2).sum(1)
    scale = (shape * above_floor).sum(1) / precision
    misfit = ((above_floor - scale[:, None] * shape) ** 2).sum(1)
    if scipy.special.chdtrc(len(sizes) - 3, misfit.min()) < 0.005:
        raise Unsupported(
            "an inverse power law does not fit its largest sizes",
            f"run the sizes {2 * sizes[-1]:g} and {4 * sizes[-1]:g}",
        )
    weights = np.exp((misfit.min() - misfit) / 2)
    random = np.random.RandomState(0)
    drawn = random.choice(len(weights), _SAMPLES, p=weights / weights.sum())
    scales = scale[drawn] + random.randn(_SAMPLES) / np.sqrt(precision[drawn])
    floors, exponents = floor[drawn], exponent[drawn]
    # A curve that slows early fits a floor that it later passes. So some laws keep the last slope instead.
    free = slice(round(_SHARE_WITHOUT_FLOOR * _SAMPLES))
    before, last = wrong[-2:, None] * np.exp((errors / wrong)[-2:, None] * random.randn(2, free.stop))
    floors[free] = 0
    scales[free] = last
    exponents[free] = (np.log(before / last) / np.log(sizes[-1] / sizes[-2])).clip(0, 2)
    smallest, largest = sizes[[0, -1]].tolist()
    least = 0.0 if accuracies.min() >= 0 else -math.inf
    return PowerLaw(smallest, largest, floors, scales, exponents, random.randn(_SAMPLES), least)
