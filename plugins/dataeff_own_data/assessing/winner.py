"""The score to expect on new data, of a learner that may have been picked for its score."""

import attrs
import numpy as np
from scipy import stats

from dataeff_core import Array
from dataeff_core.analysis import ALPHA
from dataeff_own_data.applying.trust import HeldOut

_RESAMPLES = 2000
LEAST_LABELS = 10


def optimism(by_block: Array) -> float:
    """Return how far the best row's mean is likely to flatter it, from each row's score by block of items.

    The best is picked on resampled blocks and scored on the others: bootstrap bias correction.
    """
    count = by_block.shape[1]
    drawn = np.random.RandomState(0).multinomial(count, [1 / count] * count, _RESAMPLES)
    drawn = drawn[(drawn == 0).any(1)]
    picked = by_block[(drawn @ by_block.T).argmax(1)]
    held_out = (picked * (drawn == 0)).sum(1) / (drawn == 0).sum(1)
    return max(0.0, float(by_block.mean(1).max() - held_out.mean()))


@attrs.frozen
class Expected:
    """A balanced accuracy, which is as certain as a share of `worth` independent answers."""

    score: float
    worth: float
    degrees: float = np.inf
    """Of freedom, where the answers come in few groups."""

    @classmethod
    def of(cls, held: HeldOut, n_classes: int) -> "Expected | None":
        """Return the mean of the classes' recalls, or None if half of the classes or more have no answer."""
        _, classes, counts = np.unique(held.labels, return_inverse=True, return_counts=True)
        if 2 * len(counts) <= n_classes:
            return None
        hits, weights = held.guesses == held.labels, 1 / (len(counts) * counts[classes])
        score, variance, degrees = float(weights @ hits), float(weights @ weights), np.inf
        _, groups, sizes = np.unique(held.groups, return_inverse=True, return_counts=True)
        if sizes.max() > 1:
            # Answers in a group go together, at worst completely. Without any error, the worst is assumed.
            worst, pulls = np.square(np.bincount(groups, weights)).sum(), weights * (hits - score)
            degrees = max(1, len(sizes) - 1)
            together = np.square(np.bincount(groups, pulls)).sum() * len(sizes) / degrees
            variance = worst if hits.all() or not hits.any() else variance * together / (pulls @ pulls)
            variance = min(max(variance, float(weights @ weights)), worst)
        # The classes that have answers are a sample of all, and classes may differ widely.
        return cls(score, 1 / (variance + (1 / len(counts) - 1 / n_classes) / 2), degrees)

    def interval(self, rivals: int = 1) -> tuple[float, float]:
        """Return Wilson's interval. Its lower end holds for all `rivals` at once, and so for their best."""
        return self._end(stats.t.ppf(ALPHA / 2 / rivals, self.degrees)), self._end(
            stats.t.isf(ALPHA / 2, self.degrees)
        )

    def _end(self, z: float) -> float:
        share, n = self.score, self.worth
        reach = z * np.sqrt(share * (1 - share) / n + (z / n) ** 2 / 4)
        return float(np.clip((share + z * z / (2 * n) + reach) / (1 + z * z / n), 0, 1))
