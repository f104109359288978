"""The score to expect of a learner that was picked for its score. The highest of several is partly luck."""

from collections.abc import Sequence

import attrs
import numpy as np

from dataeff_core import Array
from dataeff_core.analysis import ALPHA, Estimate, Share

_RESAMPLES = 2000


def optimism(by_block: Array) -> float:
    """How far the best row's mean is likely to flatter it, from each row's score in each block of items.

    The best is picked on resampled blocks and scored on the others: bootstrap bias correction.
    """
    count = by_block.shape[1]
    drawn = np.random.RandomState(0).multinomial(count, [1 / count] * count, _RESAMPLES)
    drawn = drawn[(drawn == 0).any(1)]
    picked = by_block[(drawn @ by_block.T).argmax(1)]
    held_out = (picked * (drawn == 0)).sum(1) / (drawn == 0).sum(1)
    return max(0.0, float(by_block.mean(1).max() - held_out.mean()))


def interval_of_best(estimate: Estimate, rivals: int) -> tuple[float, float] | None:
    """Its lower end holds for all `rivals` at once, and so for whichever was picked (Bonferroni).

    Picking only flatters, so the upper end stays.
    """
    if not isinstance(estimate, Share):
        return None
    plain, strict = estimate.interval, estimate.interval_at(ALPHA / rivals)
    return (strict[0], plain[1]) if plain and strict else None


@attrs.frozen
class Expected:
    score: float
    interval: tuple[float, float] | None

    @classmethod
    def of(cls, best: Estimate, by_block: Sequence[Array]) -> "Expected":
        """`by_block` has an entry for each learner, which is empty where its records do not tell."""
        interval, sizes = interval_of_best(best, len(by_block)), set(map(len, by_block))
        luck = optimism(np.array(by_block)) if len(by_block) > 1 and len(sizes) == 1 and all(sizes) else 0.0
        return cls(max(best.mean - luck, interval[0] if interval else 0), interval)
