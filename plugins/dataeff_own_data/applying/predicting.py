"""`fit`, `load_model` and `predict`: a model on all of a user's labels, and what it says."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

from dataeff_core import InputError
from dataeff_core.base import notices
from dataeff_core.store import require_replaceable
from dataeff_own_data.applying.loading import read_model
from dataeff_own_data.applying.new_inputs import NewInputs
from dataeff_own_data.applying.output_files import Rows, require_list_name, write_rows
from dataeff_own_data.applying.predictor import Predictor
from dataeff_own_data.applying.setting import DatasetLike, FitOptions, LearnerLike, Setting, plugin_paths
from dataeff_own_data.applying.sure import require_precision
from dataeff_own_data.reading.targets import target_name


def fit(
    dataset: DatasetLike,
    learner: LearnerLike = None,
    *,
    out: str | Path | None = None,
    **options: Unpack[FitOptions],
) -> Predictor:
    """Fit on every label of the dataset, those of its test set included. `out` is a file to save it in."""
    setting = Setting.of(dataset, learner, options, to_keep=True)
    if out is not None:
        require_replaceable(Path(out), setting.files)
    predictor = Predictor(learner, target=target_name(setting.data.target), **options)._fit_on(setting)
    if out is not None:
        predictor.save(out)
    return predictor


def load_model(
    path: str | Path, *, learner: LearnerLike = None, device: str = "cpu", plugins: Iterable[str | Path] = ()
) -> Predictor:
    """Read a model that `fit` or `Predictor.save` wrote. `learner` supplies one that no plugin has."""
    plugin_files = plugin_paths(plugins)
    model = read_model(Path(path).expanduser(), learner=learner, device=device, plugins=plugin_files)
    setup = model.fit.setup
    predictor = Predictor(
        str(setup.learner) if learner is None else learner,
        target=target_name(model.problem.target),
        regularizer=str(setup.regularizer),
        device=device,
        plugins=plugin_files,
    )
    return predictor._holding(model, NewInputs(reader=model.reader, plugins=plugin_files))


def predict(
    dataset: DatasetLike | None = None,
    learner: LearnerLike = None,
    on: Any = None,
    *,
    model: str | Path | None = None,
    precision: float | None = None,
    out: str | Path | None = None,
    **options: Unpack[FitOptions],
) -> Rows:
    """Return a row for each unlabelled item, or each of `on`, from a new fit or a saved `model`.

    It has the `item`, its `label`, and whether the item is `unfamiliar`, which is a `novelty` above 1. A
    number comes with its 90% interval, from `low` to `high`. A class or a set of tags comes with its
    `confidence` and the next best answer, and with a `precision`, the row says whether it is `sure` at that.
    The text or a table's cells follow.
    """
    require_precision(precision)
    if dataset is not None and model is None:
        setting = Setting.of(dataset, learner, options)
        inputs, input_files = NewInputs.of(setting), setting.files
        if precision is not None:
            setting.problem.require_sure_answers()
    elif dataset is None and model is not None:
        if options.get("head"):
            raise InputError("A saved model keeps the head that it was fitted with. Leave out --head.")
        plugins = plugin_paths(options.get("plugins", ()))
        predictor = load_model(model, learner=learner, device=options.get("device", "cpu"), plugins=plugins)
        inputs, input_files = predictor._inputs, [Path(model), *plugins]
    else:
        raise InputError("Give either a dataset to fit on (-d), or a saved model (--model).")

    # Bad input shows before the wait for a fit.
    if inputs.is_path(on):
        input_files.append(Path(on).expanduser())
    if out is not None:
        require_list_name(Path(out), input_files)
    items = inputs.read(on, with_cells=True)

    if model is None:
        predictor = Predictor(learner, target=target_name(setting.data.target), **options)._fit_on(setting)
    rows = predictor.rows(items, precision=precision)
    n_unfamiliar = sum(row["unfamiliar"] for row in rows)
    if n_unfamiliar:
        notices.warning(
            "%d of %d items are unlike anything labelled: see `unfamiliar`.", n_unfamiliar, len(rows)
        )
    if out is not None:
        write_rows(Path(out), rows, input_files)
    return rows
