"""A suite that makes every choice for the user's own data."""

import math
from collections.abc import Iterator

from dataeff_core import Block, DataInfo, InputError, Suite

_FOLDS, _REPEATS, _SIZES = 5, 3, 4
_LEAST_POOL, _MOST_POOL = 100, 2000
_MOST_VALUES_FOR_LOGISTIC = 4096
_MANY = 500
"""Beyond this many labels, the backbone gets smaller images."""


def blocks_for(info: DataInfo) -> Iterator[Block]:
    """Yield what to run: on the data's own test set, or else so that every label is tested in turn."""
    count = sum(info.train_counts)
    if info.n_test and not info.carved_test:
        # The whole training set is this protocol's pool, so learners that use it need no block of their own.
        protocol = f"budget-curve(labels={_sizes(count, info)})"
        yield Block(learners=_learners(info, count) + _with_pool(info), protocols=protocol)
        return
    count += info.n_test
    folds = max(2, min(_FOLDS, info.grouping.count if info.grouping else count))
    if (most := count * (folds - 1) // folds) < len(info.classes):
        raise InputError(
            f"{count} labels for {len(info.classes)} classes leave none to test on. Label some more."
        )
    settings = f"sizes={_sizes(most, info)}, folds={folds}"
    yield Block(learners=_learners(info, count), protocols=f"cv-curve({settings})")
    if learners := _with_pool(info):
        pool = min(_MOST_POOL, info.n_unlabelled)
        yield Block(learners=learners, protocols=f"cv-curve({settings}, unlabelled={pool})")


def _sizes(most: int, info: DataInfo) -> list[int | str]:
    """Return the sizes, halved again and again, as far as one label for each class."""
    halves = (most // 2**step for step in range(_SIZES - 1, 0, -1))
    return [*(size for size in halves if size >= len(info.classes)), "all"]


def _learners(info: DataInfo, count: int) -> list[str]:
    if info.inputs == "rows":
        return ["tfidf", "columns(text=sentences)", "columns(text=sentences, head=kernel)"]
    if info.inputs == "texts":
        return ["tfidf", "sentences", "sentences(head=kernel)"]
    plain = ["nearest-neighbour", "raw(head=kernel)"]
    plain += ["logistic"] if math.prod(info.shape) <= _MOST_VALUES_FOR_LOGISTIC else []
    if info.inputs == "vectors":
        return [*plain, "raw", "forest", "sparse-logistic"]
    if info.inputs != "images":
        return plain[:1]  # it is skipped with the reason, unless -l names a learner for this kind
    shapes = ["outline(head=kernel)"] if info.shape[0] == 1 else []
    return [*plain, *shapes, "patches", "backbone" if count <= _MANY else "backbone(size=112)"]


def _with_pool(info: DataInfo) -> list[str]:
    if info.n_unlabelled < _LEAST_POOL:
        return []
    shapes = ["outline(head=consensus)"] if info.inputs == "images" and info.shape[0] == 1 else []
    return [*shapes, *recommended(info)[:1]]


def recommended(info: DataInfo) -> list[str]:
    """Return the learners to use when none is named: the best, and then one that needs no download."""
    if info.inputs == "images":
        return ["backbone(size=112, head=consensus)", "patches", "raw(head=kernel)"]
    if info.inputs == "rows":
        return ["columns(text=sentences, head=consensus)", "tfidf"]
    return {
        "texts": ["sentences(head=consensus)", "tfidf"],
        "vectors": ["columns(head=consensus)", "raw"],
    }.get(info.inputs, [])


ASSESS = Suite(
    "For your own data (-d): the best learner, its expected score, and what more labels would buy.",
    (Block(repeats=_REPEATS),),
    tailor=blocks_for,
)
