"""Chooses what `assess` runs on a user's data."""

from collections.abc import Iterator

from dataeff_core import Block, DataInfo
from dataeff_own_data.assessing.assessments import ASSESSMENTS

_FOLDS, _SIZES = 5, 4
_LEAST_POOL, _MOST_POOL = 100, 2000


def blocks_for(info: DataInfo) -> Iterator[Block]:
    """Yield what to run: on the data's own test set, or else so that every label is tested in turn."""
    assessment = ASSESSMENTS[info.target]
    smallest, pool_learners = assessment.smallest_size(info), assessment.pool_learners(info)
    has_pool = info.n_unlabelled >= _LEAST_POOL
    if not has_pool:  # the default learner still contends, since the other commands would take it
        pool_learners = pool_learners[-1:]
    if info.n_test and not info.carved_test:
        # The whole training set is this protocol's pool, so learners that use it need no block of their own.
        learners = assessment.rivals(info, info.n_train) + pool_learners
        yield Block(learners=learners, protocols=f"budget-curve(labels={_sizes(info.n_train, smallest)})")
        return

    n_labels = info.n_train + info.n_test
    folds = max(2, min(_FOLDS, info.grouping.count if info.grouping else n_labels))
    n_train = n_labels * (folds - 1) // folds
    assessment.require_enough_labels(info, n_labels, n_train)
    settings = f"sizes={_sizes(n_train, smallest)}, folds={folds}"
    rivals = assessment.rivals(info, n_labels)
    if has_pool and pool_learners:
        pool = min(_MOST_POOL, info.n_unlabelled)
        yield Block(learners=rivals, protocols=f"cv-curve({settings})")
        yield Block(learners=pool_learners, protocols=f"cv-curve({settings}, unlabelled={pool})")
    else:
        yield Block(learners=rivals + pool_learners, protocols=f"cv-curve({settings})")


def _sizes(most: int, smallest: int) -> list[int | str]:
    """Return the sizes, halved again and again, as far as the smallest."""
    halves = (most // 2**step for step in range(_SIZES - 1, 0, -1))
    return [*(size for size in halves if size >= smallest), "all"]
