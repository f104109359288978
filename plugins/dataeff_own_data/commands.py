"""The commands on a user's own data: `suggest`, `review`, `fit` and `predict`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import attrs
from cyclopts import Parameter

from dataeff_core.base import Spec
from dataeff_core.catalog import Catalog
from dataeff_core.cli import Device, Out, Plugins, show
from dataeff_own_data.applying import predicting, suggesting
from dataeff_own_data.applying.output_files import Rows
from dataeff_own_data.applying.setting import Options
from dataeff_own_data.reading.pictures import is_contact_sheet

_DATASET = Parameter(["--dataset", "-d"], help="Your data: a folder, a file, or name(key=value, ...).")
Dataset = Annotated[str, _DATASET]
Count = Annotated[int, Parameter(["--count", "-n"], help="How many items.")]


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class Fitting:
    learner: Annotated[
        str | None, Parameter(["--learner", "-l"], help="A learner; by default one that suits the data.")
    ] = None
    regularizer: Annotated[str, Parameter(["--regularizer", "-r"], help="A regularizer.")] = "none"
    seed: Annotated[int, Parameter(help="Fixes all that is random.")] = 0
    device: Device = "cpu"
    plugins: Plugins = ()

    def options(self) -> Options:
        return Options(regularizer=self.regularizer, seed=self.seed, device=self.device, plugins=self.plugins)


_DEFAULTS = Fitting()


def fit(
    *,
    dataset: Dataset,
    fitting: Fitting = _DEFAULTS,
    out: Annotated[Path, Parameter(["--out", "-o"], help="The model's file.")] = Path("model.dataeff"),
) -> None:
    """Fit on all labels, and save the model in one file for `predict --model`."""
    predicting.fit(dataset, fitting.learner, out=out, **fitting.options())
    show(f"Wrote {out}. Use it by: dataeff predict --model {out} --on PATH", file=sys.stderr)


def predict(
    *,
    dataset: Annotated[str | None, _DATASET] = None,
    fitting: Fitting = _DEFAULTS,
    model: Path | None = None,
    on: Path | None = None,
    precision: float | None = None,
    out: Out = None,
) -> None:
    """Fit on all labels, or load a model, and write a CSV of predictions for the unlabelled items.

    Parameters
    ----------
    model
        A file from `dataeff fit`, in place of the dataset.
    on
        Predict these instead: a folder or an image, a table, or an .npz, like the dataset.
    precision
        Add the column `sure`, for predictions of which at least this share is right, such as 0.95.
    """
    rows = predicting.predict(
        dataset, fitting.learner, on, model=model, precision=precision, out=out, **fitting.options()
    )
    sure = f", {sum(row['sure'] for row in rows):,} of them sure," if precision else ""
    _report(rows, out, f"Wrote {len(rows):,} predictions{sure} to {out}.")


def suggest(
    *,
    dataset: Dataset,
    fitting: Fitting = _DEFAULTS,
    selector: Annotated[str | None, Parameter(["--selector", "-s"])] = None,
    count: Count = 20,
    random_share: float | None = None,
    out: Out = None,
) -> None:
    """Write a CSV of the items to label next. With --out, images also get a contact sheet.

    Parameters
    ----------
    selector
        How to choose; by default one that suits the data.
    random_share
        The share that is drawn at random, by default a third. Only such labels can estimate a score.
    """
    rows = suggesting.suggest(
        dataset, fitting.learner, selector, count, random_share=random_share, out=out, **fitting.options()
    )
    has_sheet = out and is_contact_sheet(out.with_suffix(".png"))
    sheet = f", shown in {out.with_suffix('.png')}" if out and has_sheet else ""
    advice = "Fill in its column `label`. It counts once the dataset's labels=[...] has it or its folder"
    if out and os.path.exists(dataset) and (entry := Catalog(fitting.plugins).dataset_for(Path(dataset))):
        advice += f": -d {shlex.quote(str(Spec(entry.name, {'path': dataset, 'labels': str(out)})))}"
    _report(rows, out, f"Wrote {len(rows)} items to {out}{sheet}. {advice}.")


def review(*, dataset: Dataset, fitting: Fitting = _DEFAULTS, count: Count = 10, out: Out = None) -> None:
    """Write a CSV of the labels that are likeliest to be wrong, worst first."""
    rows = predicting.review(dataset, fitting.learner, count, out=out, **fitting.options())
    advice = "Correct its column `label`, and add it last to the dataset's labels=[...]."
    _report(rows, out, f"Wrote {len(rows)} items to {out}. {advice}")


def _report(rows: Rows, out: Path | None, written: str) -> None:
    if out is None:
        show(rows.to_csv())
    else:
        show(written, file=sys.stderr)
