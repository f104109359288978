"""`review`: which labels are likeliest to be wrong."""

from pathlib import Path
from typing import Unpack

import numpy as np

from dataeff_core import Array, DataInfo, InputError
from dataeff_own_data.applying.held_out import HeldOut, cross_validate
from dataeff_own_data.applying.list_columns import with_details
from dataeff_own_data.applying.output_files import Rows, require_list_name, write_rows
from dataeff_own_data.applying.recommended import recommended
from dataeff_own_data.applying.setting import DatasetLike, FitOptions, LearnerLike, Setting
from dataeff_own_data.reading import UserData

_MANY_LABELS = 1000
"""Beyond this many, a review takes fewer folds and a plainer head, which keeps its time linear."""
_FOLDS, _FOLDS_OF_MANY = 10, 5
_LEAST_SCORE = 1e-6


def review(
    dataset: DatasetLike,
    learner: LearnerLike = None,
    n: int = 10,
    *,
    out: str | Path | None = None,
    **options: Unpack[FitOptions],
) -> Rows:
    """Return the `n` likeliest wrong labels, worst first: the `item`, its `label` and a `guess`.

    `score` is the label's probability under a model that was fitted without the item, and `usual_score` is
    the mean of those over its class. A label is judged against that, so a rare class is no suspect as such.
    """
    if n < 1:
        raise InputError(f"Ask for one or more items, not {n}.")
    setting = Setting.of(dataset, learner, options, defaults=_default_learners)
    setting.require_fittable()
    if out is not None:
        require_list_name(Path(out), setting.files)

    train = setting.labelled
    every_label = np.ones(len(train), bool)
    folds = _FOLDS_OF_MANY if len(train) > _MANY_LABELS else _FOLDS
    held = cross_validate(setting.setup, setting.request, every_label, folds=folds, for_score=False)
    if not len(held.labels):
        raise InputError(
            "A review takes two or more labels, in different groups, so that one can test another."
        )
    scores = held.probabilities[np.arange(len(train)), train.labels]
    usual_scores = _class_means(scores, train.labels)
    margins, guesses = _margins(held)
    worst = np.argsort(margins, kind="stable")[:n]

    data, values = setting.data, setting.label_values
    names = data.labelled_names if isinstance(data, UserData) else np.arange(1, len(train) + 1)
    suspects = [
        {
            "item": name,
            "label": values[train.labels[row]],
            "guess": values[guesses[row]],
            "score": round(float(scores[row]), 4),
            "usual_score": round(float(usual_scores[row]), 4),
            "label_before": values[train.labels[row]],
        }
        for row, name in zip(worst, names[worst].tolist(), strict=True)
    ]
    rows = Rows(with_details(suspects, data, train.items[worst]))
    if out is not None:
        write_rows(Path(out), rows, setting.files)
    return rows


def _default_learners(info: DataInfo) -> list[str]:
    has_many = sum(info.train_counts) + info.n_test > _MANY_LABELS
    return recommended(info, head="kernel") if has_many else recommended(info)


def _class_means(values: Array, labels: Array) -> Array:
    """Return for each item the mean value of its class."""
    return np.asarray(np.bincount(labels, weights=values)[labels] / np.bincount(labels)[labels])


def _margins(held: HeldOut) -> tuple[Array, Array]:
    """Return how far each label is ahead of its best rival, in logs, and the class that is ahead of all.

    The classes are first made equally common, and a label's score is divided by its class's usual one.
    """
    scores = held.probabilities / (held.probabilities.mean(0) + _LEAST_SCORE)
    scores = scores / scores.sum(1, keepdims=True) + _LEAST_SCORE
    guesses, rows = scores.argmax(1), np.arange(len(scores))
    own = scores[rows, held.labels]
    scores[rows, held.labels] = 0
    return np.log(own / _class_means(own, held.labels) / scores.max(1)), guesses
