"""The commands on a user's own data: `suggest`, `review`, `fit` and `predict`.

Every command of dataeff loads this module, so each imports its work only when it runs.
"""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import attrs
from cyclopts import Parameter

from dataeff_core.base import Spec, parse
from dataeff_core.catalog import Catalog, as_dataset, parameters
from dataeff_core.cli import Device, Out, Plugins, show
from dataeff_own_data.applying.progress import showing_encoding
from dataeff_own_data.reading.pictures import is_contact_sheet
from dataeff_own_data.reading.wording import counted

if TYPE_CHECKING:
    from dataeff_own_data.applying.output_files import Rows
    from dataeff_own_data.applying.setting import FitOptions

_DATASET = Parameter(["--dataset", "-d"], help="Your data: a folder, a file, or name(key=value, ...).")
Dataset = Annotated[str, _DATASET]
Count = Annotated[int, Parameter(["--count", "-n"], help="How many items.")]


@Parameter(name="*")
@attrs.frozen(kw_only=True)
class FitFlags:
    """The flags that say how to train."""

    learner: Annotated[
        str | None, Parameter(["--learner", "-l"], help="A learner; by default one that suits the data.")
    ] = None
    head: Annotated[str | None, Parameter(help="Another head for that learner, or for the default one.")] = (
        None
    )
    regularizer: Annotated[str, Parameter(["--regularizer", "-r"], help="A regularizer.")] = "none"
    seed: Annotated[int, Parameter(help="Fixes all that is random.")] = 0
    device: Device = "cpu"
    plugins: Plugins = ()

    def options(self) -> "FitOptions":
        return {
            "head": self.head,
            "regularizer": self.regularizer,
            "seed": self.seed,
            "device": self.device,
            "plugins": self.plugins,
        }


_DEFAULTS = FitFlags()


@showing_encoding()
def fit(
    *,
    dataset: Dataset,
    flags: FitFlags = _DEFAULTS,
    out: Annotated[Path, Parameter(["--out", "-o"], help="The model's file.")] = Path("model.dataeff"),
) -> None:
    """Fit on all labels, and save the model in one file for `predict --model`."""
    from dataeff_own_data.applying import predicting

    predicting.fit(dataset, flags.learner, out=out, **flags.options())
    show(f"Wrote {out}. Use it by: dataeff predict --model {out} --on PATH", file=sys.stderr)


@showing_encoding()
def predict(
    *,
    dataset: Annotated[str | None, _DATASET] = None,
    flags: FitFlags = _DEFAULTS,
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
        Add the column `sure`. At least this share of the sure ones is right, such as 0.95: in each class, or
        as whole sets of tags.
    """
    from dataeff_own_data.applying import predicting

    rows = predicting.predict(
        dataset, flags.learner, on, model=model, precision=precision, out=out, **flags.options()
    )
    sure = f", {sum(row['sure'] for row in rows):,} of them sure," if precision else ""
    _report(rows, out, f"Wrote {counted(len(rows), 'prediction')}{sure} to {out}.")


@showing_encoding()
def suggest(
    *,
    dataset: Dataset,
    flags: FitFlags = _DEFAULTS,
    selector: Annotated[str | None, Parameter(["--selector", "-s"])] = None,
    count: Count = 20,
    random_share: float | None = None,
    find: str | None = None,
    out: Out = None,
) -> None:
    """Write a CSV of the items to label next. With --out, images also get a contact sheet.

    Parameters
    ----------
    selector
        How to choose; by default one that suits the data.
    random_share
        The share that is drawn at random, by default a third. Only such labels can estimate a score.
    find
        List the items that are likeliest to have this class or tag, in place of a selector's choice.
    """
    from dataeff_own_data.applying import suggesting

    rows = suggesting.suggest(
        dataset,
        flags.learner,
        selector,
        count,
        random_share=random_share,
        find=find,
        out=out,
        **flags.options(),
    )
    written = f"Wrote {counted(len(rows), 'item')} to {out}"
    if out and is_contact_sheet(out.with_suffix(".png")):
        written += f", shown in {out.with_suffix('.png')}"
    advice = "Fill in its column `label`. It counts once the dataset's labels=[...] has it or its folder"
    with_list = _with_labels(Catalog(flags.plugins), dataset, out) if out else None
    if with_list:
        advice += f": -d {shlex.quote(str(with_list))}"
    _report(rows, out, f"{written}. {advice}.")


@showing_encoding()
def review(*, dataset: Dataset, flags: FitFlags = _DEFAULTS, count: Count = 10, out: Out = None) -> None:
    """Write a CSV of the labels that are likeliest to be wrong, worst first."""
    from dataeff_own_data.applying import reviewing

    rows = reviewing.review(dataset, flags.learner, count, out=out, **flags.options())
    advice = "Correct its column `label`, and add it last to the dataset's labels=[...]."
    _report(rows, out, f"Wrote {counted(len(rows), 'item')} to {out}. {advice}")


def _with_labels(catalog: Catalog, dataset: str, labels: Path) -> Spec | None:
    """Return the dataset with this list, if it takes lists and has none yet."""
    [spec] = parse(as_dataset(catalog, dataset), catalog.entries["dataset"])
    takes_lists = "labels" in parameters(catalog.entry("dataset", spec.name).cls)
    if not takes_lists or "labels" in spec.params:
        return None
    return Spec(spec.name, {**spec.params, "labels": str(labels)})


def _report(rows: "Rows", out: Path | None, written: str) -> None:
    if out is None:
        show(rows.to_csv())
    else:
        show(written, file=sys.stderr)
