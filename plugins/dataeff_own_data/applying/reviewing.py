"""`review`: which labels are likeliest to be wrong."""

import functools
from pathlib import Path
from typing import Unpack

import attrs
import numpy as np

from dataeff_core import Array, DataInfo, InputError
from dataeff_own_data.applying.held_out import HeldOut, cross_validate
from dataeff_own_data.applying.list_columns import with_details
from dataeff_own_data.applying.output_files import Rows, require_list_name, write_rows
from dataeff_own_data.applying.problems import PROBLEMS
from dataeff_own_data.applying.recommended import recommended
from dataeff_own_data.applying.setting import DatasetLike, FitOptions, LearnerLike, Setting
from dataeff_own_data.files.list_format import LABEL_BEFORE
from dataeff_own_data.reading import UserData

_MANY_LABELS = 1000
"""Beyond this many, a review takes fewer folds and a plainer head, which keeps its time linear."""
_FOLDS, _FOLDS_OF_MANY = 10, 5


def review(
    dataset: DatasetLike,
    learner: LearnerLike = None,
    n: int = 10,
    *,
    out: str | Path | None = None,
    **options: Unpack[FitOptions],
) -> Rows:
    """Return the `n` likeliest wrong labels, worst first: the `item`, its `label` and a `guess`.

    The guess is that of a model that was fitted without the item. For a class, `score` is the label's
    probability under it, and `usual_score` the mean of those over the class. For a number, `low` and `high`
    bound the guess, `deviation` counts usual errors, and `hint` names a slip that would explain it. For tags,
    `missing` and `doubtful` name those to look at, and `score` is the probability that the worst is right.
    """
    if n < 1:
        raise InputError(f"Ask for one or more items, not {n}.")
    setting = Setting.of(dataset, learner, options, defaults=_default_learners)
    setting.require_fittable()
    if out is not None:
        require_list_name(Path(out), setting.files)

    data, train = setting.data, setting.labelled
    margins, columns = setting.problem.suspects(train.labels, functools.partial(_answers, setting))
    worst = np.argsort(margins, kind="stable")[:n]

    names = data.labelled_names if isinstance(data, UserData) else np.arange(1, len(train) + 1)
    columns = {"item": names.tolist(), **columns, LABEL_BEFORE: columns["label"]}
    suspects = [{heading: cells[row] for heading, cells in columns.items()} for row in worst]
    rows = Rows(with_details(suspects, data, train.items[worst]))
    if out is not None:
        write_rows(Path(out), rows, setting.files)
        setting.problem.explain_how_to_label()
    return rows


def _answers(setting: Setting, labels: Array, is_trusted: Array) -> HeldOut:
    """Answer each labelled item by a model of those other `labels` that are trusted."""
    request = attrs.evolve(setting.request, train=attrs.evolve(setting.labelled, labels=labels))
    held = cross_validate(
        setting.setup,
        request,
        tested=np.ones(len(labels), bool),
        folds=_FOLDS_OF_MANY if len(labels) > _MANY_LABELS else _FOLDS,
        for_score=False,
        is_trusted=is_trusted,
    )
    if not len(held.labels):
        raise InputError(
            "A review takes two or more labels, in different groups, so that one can test another."
        )
    return held


def _default_learners(info: DataInfo, head: str | None) -> list[str]:
    if head is None and info.n_train + info.n_test > _MANY_LABELS:
        head = PROBLEMS[info.target].head_for_many_labels
    return recommended(info, head)
