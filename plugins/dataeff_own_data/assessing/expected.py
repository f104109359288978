"""The score to expect on new data, of a learner that may have been picked for its score."""

import attrs
import numpy as np
from scipy import stats

from dataeff_core import Array
from dataeff_core.analysis import ALPHA, wilson_interval
from dataeff_own_data.applying.held_out import HeldOut

_RESAMPLES = 2000
_LEAST_SHARE = 1e-12
_LEAST_R2_FOR_VARIANCE = 0.25
_VARIANCE_OF_FITS = 1.0
"""The model on all labels differs from those of the folds, by this variance over the number of labels."""
_LOWEST_END = -1.0
"""An interval of R² ends here, as the benchmark's scores do. Anything below 0 is useless already."""


def optimism(by_block: Array) -> float:
    """Return how far the best row's mean is likely to flatter it, from each row's score by block of items.

    The best is picked on resampled blocks and scored on the others: bootstrap bias correction.
    """
    n_blocks = by_block.shape[1]
    times_drawn = np.random.RandomState(0).multinomial(n_blocks, [1 / n_blocks] * n_blocks, _RESAMPLES)
    times_drawn = times_drawn[(times_drawn == 0).any(1)]
    is_left_out = times_drawn == 0
    picked = by_block[(times_drawn @ by_block.T).argmax(1)]
    scores_on_rest = (picked * is_left_out).sum(1) / is_left_out.sum(1)
    return max(0.0, float(by_block.mean(1).max() - scores_on_rest.mean()))


@attrs.frozen
class ExpectedScore:
    """A share of right answers, which is as certain as one of `effective_size` independent answers."""

    score: float
    effective_size: float
    degrees_of_freedom: float = np.inf
    """They are finite where the answers come in groups."""

    @classmethod
    def balanced(cls, held: HeldOut, n_classes: int) -> "ExpectedScore | None":
        """Return the mean of the classes' recalls, or None if half of the classes or more have no answer."""
        _, classes, counts = np.unique(held.labels, return_inverse=True, return_counts=True)
        if 2 * len(counts) <= n_classes:
            return None
        expected = cls._weighted(held, weights=1 / (len(counts) * counts[classes]))
        # The classes that have answers are a sample of all, and classes may differ widely.
        of_untested = (1 / len(counts) - 1 / n_classes) / 2
        return attrs.evolve(expected, effective_size=1 / (1 / expected.effective_size + of_untested))

    @classmethod
    def plain(cls, held: HeldOut) -> "ExpectedScore":
        """Return the accuracy."""
        return cls._weighted(held, weights=np.full(len(held.labels), 1 / len(held.labels)))

    @classmethod
    def micro_f1(cls, held: HeldOut) -> "ExpectedScore":
        """Return the micro F1 of tags. Those of one item go together, and so do the items of a group."""
        _, groups = np.unique(held.groups, return_inverse=True)
        hits = np.bincount(groups, np.sum(held.labels & held.guesses, axis=1))
        sizes = np.bincount(groups, (held.labels.sum(1) + held.guesses.sum(1)) / 2)
        score = float(hits.sum() / sizes.sum())
        degrees_of_freedom = max(1, int(np.count_nonzero(sizes)) - 1)
        total = float(sizes.sum())
        variance = float(np.square(hits - score * sizes).sum()) / total**2 * (1 + 1 / degrees_of_freedom)
        if not variance:  # as without any error; then the worst is assumed
            return cls(score, total**2 / float(sizes @ sizes), degrees_of_freedom)
        return cls(score, min(score * (1 - score) / variance, total), degrees_of_freedom)

    @classmethod
    def _weighted(cls, held: HeldOut, weights: Array) -> "ExpectedScore":
        hits = held.guesses == held.labels
        score = min(float(weights @ hits), 1.0)
        if_independent = float(weights @ weights)
        _, groups, sizes = np.unique(held.groups, return_inverse=True, return_counts=True)
        if sizes.max() == 1:
            return cls(score, 1 / if_independent)

        # Answers in a group go together, at worst completely. Without any error, the worst is assumed.
        at_worst = float(np.square(np.bincount(groups, weights)).sum())
        degrees_of_freedom = max(1, len(sizes) - 1)
        variance = at_worst
        if hits.any() and not hits.all():
            residuals = weights * (hits - score)
            by_group = np.square(np.bincount(groups, residuals)).sum() * len(sizes) / degrees_of_freedom
            design_effect = by_group / (residuals @ residuals)
            variance = min(if_independent * max(design_effect, 1), at_worst)
        return cls(score, 1 / variance, degrees_of_freedom)

    def interval(self, rivals: int = 1) -> tuple[float, float]:
        """Return Wilson's interval. Its lower end holds for all `rivals` at once, and so for their best."""
        z_low, z_high = stats.t.isf([ALPHA / 2 / rivals, ALPHA / 2], self.degrees_of_freedom)
        low, _ = wilson_interval(self.score, self.effective_size, z_low)
        _, high = wilson_interval(self.score, self.effective_size, z_high)
        return low, high


@attrs.frozen
class ExpectedR2:
    """An R², with the standard error of the log of its unexplained share, 1 - R²."""

    score: float
    standard_error: float
    degrees_of_freedom: float

    @classmethod
    def of(cls, held: HeldOut) -> "ExpectedR2":
        """Return the R² of labels that are not all equal. Its error rests on a jackknife of the groups."""
        _, groups, sizes = np.unique(held.groups, return_inverse=True, return_counts=True)
        deviations, squared_errors = held.labels - held.labels.mean(), np.square(held.guesses - held.labels)
        total = deviations @ deviations
        score = float(1 - squared_errors.sum() / total)

        def without_each_group(values: Array) -> Array:
            return np.asarray(values.sum() - np.bincount(groups, values))

        n_left = np.maximum(len(groups) - sizes, 1)
        totals = without_each_group(deviations**2) - without_each_group(deviations) ** 2 / n_left
        least = _LEAST_SHARE * total
        logs = np.log(np.maximum(without_each_group(squared_errors), least) / np.maximum(totals, least))
        degrees_of_freedom = max(1, len(sizes) - 1)
        # A few labels often lack the large errors that would show the variance. Normal ones would give this.
        if_normal = 4 * max(score, _LEAST_R2_FOR_VARIANCE) / len(groups)
        of_items = max(degrees_of_freedom * logs.var(), if_normal)
        return cls(score, float(np.sqrt(of_items + _VARIANCE_OF_FITS / len(sizes))), degrees_of_freedom)

    def interval(self, rivals: int = 1) -> tuple[float, float]:
        """Return the 95% interval. Its lower end holds for all `rivals` at once, and so for their best."""
        z_low, z_high = stats.t.isf([ALPHA / 2 / rivals, ALPHA / 2], self.degrees_of_freedom)
        low, high = 1 - (1 - self.score) * np.exp(np.array([z_low, -z_high]) * self.standard_error)
        return max(float(low), min(self.score, _LOWEST_END)), float(high)
