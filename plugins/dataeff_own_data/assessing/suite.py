"""A suite that makes every choice for the user's own data."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from dataeff_core import Block, DataInfo, InputError, Suite
from dataeff_own_data.applying.recommended import recommended, text_learners

LEAST_LABELS = 10
HOW_TO_GET_A_SCORE = (
    f"A score takes {LEAST_LABELS} or more labels drawn at random, from most classes. "
    "Label a list from `dataeff suggest -s random`, and add it to the dataset's labels=[...]."
)
_FOLDS, _REPEATS, _SIZES = 5, 3, 4
_LEAST_POOL, _MOST_POOL = 100, 2000
_MOST_VALUES_FOR_LOGISTIC = {"vectors": 4096, "images": 1024}
_MOST_LABELS_AT_FULL_SIZE = 500
"""Beyond this many labels, the backbone gets smaller images."""


def blocks_for(info: DataInfo) -> Iterator[Block]:
    """Yield what to run: on the data's own test set, or else so that every label is tested in turn."""
    n_labels = sum(info.train_counts)
    has_pool = info.n_unlabelled >= _LEAST_POOL
    if info.n_test and not info.carved_test:
        # The whole training set is this protocol's pool, so learners that use it need no block of their own.
        learners = _plain_learners(info, n_labels) + (_pool_learners(info) if has_pool else [])
        yield Block(learners=learners, protocols=f"budget-curve(labels={_sizes(n_labels, info)})")
        return

    n_labels += info.n_test
    folds = max(2, min(_FOLDS, info.grouping.count if info.grouping else n_labels))
    n_train = n_labels * (folds - 1) // folds
    lacks_a_class = 0 in info.train_counts
    if n_train < len(info.classes) or (lacks_a_class and n_labels < LEAST_LABELS):
        raise InputError(
            f"No score can be estimated from {n_labels} labels for {len(info.classes)} classes. "
            + HOW_TO_GET_A_SCORE
        )
    settings = f"sizes={_sizes(n_train, info)}, folds={folds}"
    yield Block(learners=_plain_learners(info, n_labels), protocols=f"cv-curve({settings})")
    if has_pool and _pool_learners(info):
        pool = min(_MOST_POOL, info.n_unlabelled)
        yield Block(learners=_pool_learners(info), protocols=f"cv-curve({settings}, unlabelled={pool})")


def _sizes(most: int, info: DataInfo) -> list[int | str]:
    """Return the sizes, halved again and again, as far as one label for each class."""
    halves = (most // 2**step for step in range(_SIZES - 1, 0, -1))
    return [*(size for size in halves if size >= len(info.classes)), "all"]


def _plain_learners(info: DataInfo, n_labels: int) -> list[str]:
    """Return the learners that need no pool."""
    if info.inputs in ("texts", "rows"):
        on_numbers = ["forest"] if "vectors" in info.other_kinds else []
        return ["tfidf", *on_numbers, text_learners(info, "probe")[0], *text_learners(info, "kernel")]
    if info.inputs not in ("vectors", "images"):
        return ["nearest-neighbour"]  # it is skipped with the reason, unless -l names a learner for this kind

    learners = [
        "nearest-neighbour",
        "columns(head=kernel)" if info.inputs == "vectors" else "raw(head=kernel)",
    ]
    if math.prod(info.shape) <= _MOST_VALUES_FOR_LOGISTIC[info.inputs]:
        learners.append("logistic")
    if info.inputs == "vectors":
        return [*learners, "columns", "forest", "sparse-logistic"]
    if _is_grey(info):
        learners.append("outline(head=kernel)")
    return [
        *learners,
        "patches",
        "backbone" if n_labels <= _MOST_LABELS_AT_FULL_SIZE else "backbone(size=112)",
    ]


def _pool_learners(info: DataInfo) -> list[str]:
    default = recommended(info)[:1]
    return ["outline(head=consensus)", *default] if _is_grey(info) else default


def _is_grey(info: DataInfo) -> bool:
    return info.inputs == "images" and info.shape[:1] == (1,)


def _screen(trials: list[Any], records: Mapping[str, Any]) -> list[Any]:
    from dataeff_own_data.assessing.screening import wanted_trials  # listing the suites can do without

    return wanted_trials(trials, records)


ASSESS = Suite(
    "For your own data (-d): the best learner, its expected score, and what more labels would buy.",
    (Block(repeats=_REPEATS),),
    tailor=blocks_for,
    screen=_screen,
)
