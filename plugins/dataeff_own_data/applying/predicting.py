"""`fit`, `predict` and `review`: what a model on all of a user's labels says."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np

from dataeff_core import InputError
from dataeff_core.base import notices
from dataeff_core.store import require_replaceable
from dataeff_own_data.applying.list_columns import with_details
from dataeff_own_data.applying.output_files import Rows, require_list_name, write_rows
from dataeff_own_data.applying.predictor import NewItems, Predictor
from dataeff_own_data.applying.saving import load_model
from dataeff_own_data.applying.setting import DatasetLike, LearnerLike, Options, Setting
from dataeff_own_data.applying.trust import cross_validate, require_precision
from dataeff_own_data.reading.collection import UserData


def fit(
    dataset: DatasetLike,
    learner: LearnerLike = None,
    *,
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> Predictor:
    """Fit on every label of the dataset, those of its test set included. `out` is a file to save it in."""
    setting = Setting.of(dataset, learner, options)
    setting.require_classes()
    if out is not None:
        require_replaceable(Path(out), setting.files)
    predictor = Predictor._fit(setting)
    if out is not None:
        predictor.save(out)
    return predictor


def predict(
    dataset: DatasetLike | None = None,
    learner: LearnerLike = None,
    on: Any = None,
    *,
    model: str | Path | None = None,
    precision: float | None = None,
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> Rows:
    """Return a row for each unlabelled item, or each of `on`, from a new fit or a saved `model`.

    It has the `item`, its `label`, a `confidence` if the learner gives one, whether the item is `unfamiliar`,
    which is a `novelty` above 1, and with a `precision`, whether the label is `sure` at that.
    """
    require_precision(precision)
    if (dataset is None) == (model is None):
        raise InputError("Give either a dataset to fit on (-d), or a saved model (--model).")
    setting = None if dataset is None else Setting.of(dataset, learner, options)
    inputs = [*(setting.files if setting else ()), *([Path(on)] if isinstance(on, Path) else ())]
    if out is not None:
        require_list_name(Path(out), inputs)
    if setting:
        on = NewItems.of(setting).read(on)  # bad input shows before the wait
        setting.require_classes()
        predictor = Predictor._fit(setting)
    else:
        device, plugins = options.get("device", "cpu"), options.get("plugins", ())
        predictor = load_model(str(model), learner=learner, device=device, plugins=plugins)
    rows = predictor.rows(on, precision=precision)
    if unfamiliar := sum(row["unfamiliar"] for row in rows):
        notices.warning(
            "%d of %d items are unlike anything labelled: see `unfamiliar`.", unfamiliar, len(rows)
        )
    if out is not None:
        write_rows(Path(out), rows, inputs)
    return rows


def review(
    dataset: DatasetLike,
    learner: LearnerLike = None,
    n: int = 10,
    *,
    out: str | Path | None = None,
    **options: Unpack[Options],
) -> Rows:
    """Return the `n` likeliest wrong labels, worst first: the `item`, its `label` and a `guess`.

    Each is predicted by models fitted without it, and ranked by how far its label lies behind the best other.
    """
    if n < 1:
        raise InputError(f"Ask for one or more items, not {n}.")
    setting = Setting.of(dataset, learner, options)
    setting.require_classes()
    if out is not None:
        require_list_name(Path(out), setting.files)
    data, request, values = setting.data, setting.request(), setting.label_values
    labels = request.train.labels
    held = cross_validate(setting.method, request, np.ones(len(labels), bool), folds=10)
    if not len(held.labels):
        raise InputError("All labelled items lie in one group, so none can be predicted from the others.")
    scores, is_own = np.log(held.probabilities + 1e-12), np.eye(len(values), dtype=bool)[labels]
    worst = np.argsort(scores[is_own] - np.where(is_own, -np.inf, scores).max(1), kind="stable")[:n]
    names = (data.labelled_names if isinstance(data, UserData) else np.arange(1, len(labels) + 1)).tolist()
    found = [{"item": names[r], "label": values[labels[r]], "guess": values[held.guesses[r]]} for r in worst]
    found = [row | {"label_before": row["label"]} for row in found]
    rows = Rows(with_details(found, data, request.train.items[worst]))
    if out is not None:
        write_rows(Path(out), rows, setting.files)
    return rows
