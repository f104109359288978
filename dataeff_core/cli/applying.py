"""The `predict` and `suggest` commands."""

import sys
from pathlib import Path
from typing import Annotated

import attrs
from cyclopts import Parameter

from dataeff_core.applying import predicting, suggesting
from dataeff_core.applying.lists import Row
from dataeff_core.applying.setting import Options
from dataeff_core.cli.options import Device, Out, Plugins
from dataeff_core.cli.output import show
from dataeff_core.ingest import is_contact_sheet
from dataeff_core.render.export import as_csv


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class Fitting:
    dataset: Annotated[str, Parameter(["--dataset", "-d"], help="Your data, as name(key=value, ...).")]
    learner: Annotated[str, Parameter(["--learner", "-l"], help="A learner, likewise.")]
    regularizer: Annotated[str, Parameter(["--regularizer", "-r"], help="A regularizer, likewise.")] = "none"
    seed: Annotated[int, Parameter(help="Fixes all that is random.")] = 0
    device: Device = "cpu"
    plugins: Plugins = ()

    def options(self) -> Options:
        return Options(regularizer=self.regularizer, seed=self.seed, device=self.device, plugins=self.plugins)


def predict(*, fitting: Fitting, on: Path | None = None, out: Out = None) -> None:
    """Fit on all labels, and write a CSV of predictions for the unlabelled items.

    Parameters
    ----------
    on
        Predict these in their place: a folder or an image, a table, or an .npz, like the dataset.
    """
    rows = predicting.predict(fitting.dataset, fitting.learner, on, out=out, **fitting.options())
    _report(rows, out, f"Wrote {len(rows):,} predictions to {out}.")


def suggest(
    *,
    fitting: Fitting,
    selector: Annotated[str | None, Parameter(["--selector", "-s"])] = None,
    count: Annotated[int, Parameter(["--count", "-n"])] = 20,
    out: Out = None,
) -> None:
    """Write a CSV of the items to label next. With --out, images also get a contact sheet.

    Parameters
    ----------
    selector
        How to choose; by default one that suits the number of labels.
    count
        How many items.
    """
    rows = suggesting.suggest(fitting.dataset, fitting.learner, selector, count, out=out, **fitting.options())
    sheet = (
        f", shown in {out.with_suffix('.png')}" if out and is_contact_sheet(out.with_suffix(".png")) else ""
    )
    _report(
        rows,
        out,
        f"Wrote {len(rows)} items to {out}{sheet}. Fill it in, and add it to the dataset's labels=[...].",
    )


def _report(rows: list[Row], out: Path | None, written: str) -> None:
    if out is None:
        show(as_csv(rows).rstrip("\n"))
    else:
        show(written, file=sys.stderr)
