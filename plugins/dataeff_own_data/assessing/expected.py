"""The score to expect on new data, of a learner that may have been picked for its score."""

import attrs
import numpy as np
from scipy import stats

from dataeff_core import Array
from dataeff_core.analysis import ALPHA, wilson_interval
from dataeff_own_data.applying.held_out import HeldOut

_RESAMPLES = 2000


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
