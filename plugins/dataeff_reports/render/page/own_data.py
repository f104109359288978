"""The commands that apply a row's method to a visitor's own data."""

import shlex

import attrs

from dataeff_core import Record
from dataeff_core.base import Spec
from dataeff_core.store import DEFAULTS, spec_of
from dataeff_reports.render.rerun_commands import plugin_words


@attrs.frozen
class _Example:
    """A made-up place for some kind of data, and what it holds with labels and with none."""

    dataset: str
    path: str
    with_labels: str
    without_labels: str


_IN_A_COLUMN = "has a column called label, which is empty in the rows to predict"
_EXAMPLES = {
    "images": _Example(
        "folder",
        "my-images",
        with_labels="has a sub-folder for each class, and the images to predict beside those",
        without_labels="holds the images to predict",
    ),
    "texts": _Example("table", "my-texts.csv", _IN_A_COLUMN, without_labels="holds the texts to predict"),
}
_TABLE = _Example("table", "my-table.csv", _IN_A_COLUMN, without_labels="holds the rows to predict")


@attrs.frozen(kw_only=True)
class Usage:
    """The commands for one method. `suggest` is empty if it has no selector."""

    predict: str
    suggest: str
    hint: str
    """What the made-up file in the commands holds. It is empty if they name the trial's own file."""


def _data_with_hint(trial: Record, kind_of_data: str, *, has_labels: bool) -> tuple[str, str]:
    example = _EXAMPLES.get(kind_of_data, _TABLE)
    params: dict[str, object] = {}
    if "target" in trial["summary"]:  # records of classes name none
        params["target"] = trial["summary"]["target"]
    holds = example.with_labels
    if not has_labels:
        params["classes"] = "classes.csv"
        if example.dataset == "table":
            params["label"] = None
        holds = f"{example.without_labels}, and classes.csv has the names in a column called label"
    data = str(Spec(example.dataset, {"path": example.path, **params})) if params else example.path
    return data, f"Here {example.path} {holds}."


def usage_of(
    trial: Record, kind_of_data: str, *, has_labels: bool = True, on_its_file: bool = False
) -> Usage:
    """Return the commands for a trial's method: on a made-up file, or `on_its_file`, that of the trial."""
    data, hint = _data_with_hint(trial, kind_of_data, has_labels=has_labels)
    if on_its_file:
        data, hint = str(spec_of(trial, "dataset")), ""
    words = ["-d", data, "-l", str(spec_of(trial, "learner")), *plugin_words(trial)]
    if trial["regularizer"]["name"] != DEFAULTS["regularizer"]:
        words += ["-r", str(spec_of(trial, "regularizer"))]
    suggest = ""
    if "selector" in trial:
        selector = str(spec_of(trial, "selector"))
        suggest = shlex.join(["dataeff", "suggest", *words, "-s", selector, "--out", "to-label.csv"])
    predict = shlex.join(["dataeff", "predict", *words, "--out", "predictions.csv"])
    return Usage(predict=predict, suggest=suggest, hint=hint)
