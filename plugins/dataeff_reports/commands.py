"""The commands that turn results into tables and pictures.

Each imports its report when it runs, so that the other commands start quickly.
"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import orjson
from cyclopts import Parameter

from dataeff_core import InputError
from dataeff_core.base import as_csv, notices
from dataeff_core.cli import Json, Out, SuiteName, show
from dataeff_reports.output import emit, prepare_output
from dataeff_reports.records.scope import ALL_RESULTS, Results
from dataeff_reports.records.selection import Selection

Format = Literal["text", "markdown", "latex", "csv", "json", "html"]
_BY_SUFFIX: dict[str, Format] = {
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    ".json": "json",
    ".html": "html",
}
Metric = Annotated[str | None, Parameter(help="A metric other than the protocol's own.")]
Select = Annotated[
    str | None, Parameter(help='"validation" folds each grid into one row, choosing by the validation score.')
]
Names = Annotated[
    tuple[tuple[str, str], ...],
    Parameter(
        "--name",
        help="A row's label or a dataset, then your own name for it. Repeat it for several.",
        show_default=False,
    ),
]
Axis = Annotated[
    str | None, Parameter(help="A condition, such as noise: one board for each size, along its values.")
]
By = Annotated[
    Literal["encoder", "regularizer"] | None,
    Parameter(help="Rank a benchmark's encoders, with a column for each head; or its regularizers."),
]
Tasks = Annotated[
    bool, Parameter(help="Also show a board for each of a benchmark's tasks.", show_default=False)
]


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"--target must be a score such as 0.95 or 95%, not {text!r}.") from None


def leaderboard(
    suite: SuiteName = None,
    /,
    *,
    results: Results = ALL_RESULTS,
    by: By = None,
    format: Format | None = None,
    out: Out = None,
    metric: Metric = None,
    target: str = "0.9",
    select: Select = None,
    together: bool = False,
    epsilon: float = 0.5,
    tasks: Tasks = False,
    axis: Axis = None,
    names: Names = (),
    columns: Annotated[tuple[str, ...], Parameter("--column", show_default=False)] = (),
    one_table: Annotated[bool, Parameter(show_default=False)] = False,
    ablation: Annotated[bool, Parameter(show_default=False)] = False,
    label: str | None = None,
    title: str | None = None,
    submit_url: str | None = None,
    install: str | None = None,
) -> None:
    """Rank the results: one table for each benchmark, and one for each other track.

    Parameters
    ----------
    format
        By default what the name of --out says, or text.
    target
        The score for which the labels needed are shown.
    together
        Keep pre-trained rows in the table of the others, ranked apart.
    epsilon
        With --metric log_loss: the loss, in nats, above which the surplus description length counts.
    columns
        Keep only this column, by its heading. Repeat it for several.
    one_table
        Join the boards into one table of methods by dataset and size; for a benchmark, by task.
    ablation
        In place of the rows' names, show a column for each entry or parameter that varies.
    label
        The label of a LaTeX table.
    title
        The title of the web page.
    submit_url
        Where the web page asks visitors to send their results.
    install
        Where the web page tells visitors to get dataeff: anything that `pip install` takes.
    """
    from dataeff_reports import api

    board = api.leaderboard(
        suite,
        by=by,
        metric=metric,
        target=_share(target),
        select=select,
        together=together,
        epsilon=epsilon,
        tasks=tasks,
        axis=axis,
        **results.scope(),
    )
    if format is None:
        format = _BY_SUFFIX.get(out.suffix.lower(), "text") if out else "text"
    text = board.named(dict(names)).render(
        format,
        columns=columns,
        one_table=one_table,
        ablation=ablation,
        label=label,
        title=title,
        submit_url=submit_url,
        install=install,
    )
    emit(text, out, results.registry)


def compare(
    first: str,
    second: str,
    suite: SuiteName = None,
    /,
    *,
    results: Results = ALL_RESULTS,
    metric: Metric = None,
    select: Select = None,
    json: Json = False,
) -> None:
    """Compare two learners draw by draw, or two heads or selectors on a benchmark's score.

    Parameters
    ----------
    first
        A learner, learner+regularizer or learner@selector; or a head or a selector.
    second
        Likewise: `compare lenet+sed lenet` shows what the regularizer changes.
    """
    from dataeff_reports import api
    from dataeff_reports.render.export import as_json

    comparisons = api.compare(first, second, suite, metric=metric, select=select, **results.scope())
    if json:
        show(as_json([comparison.as_dict() for comparison in comparisons]))
    else:
        show(str(comparisons))


def plot(
    suite: SuiteName = None,
    /,
    *,
    results: Results = ALL_RESULTS,
    out: Annotated[Path, Parameter(["--out", "-o"], help="A .png, .svg or .pdf file.")] = Path("plot.png"),
    by: By = None,
    metric: Metric = None,
    select: Select = None,
    tasks: Annotated[
        bool, Parameter(help="Draw a benchmark's tasks, not their mean.", show_default=False)
    ] = False,
    axis: Axis = None,
    names: Names = (),
) -> None:
    """Draw learning curves, one-shot challenges and traces."""
    from dataeff_reports import api

    prepare_output(out, results.registry)
    api.plot(
        out,
        suite,
        by=by,
        metric=metric,
        select=select,
        tasks=tasks,
        axis=axis,
        names=dict(names),
        **results.scope(),
    )
    show(f"Wrote {out}.", file=sys.stderr)


def forecast(
    suite: SuiteName = None,
    /,
    *,
    results: Results = ALL_RESULTS,
    target: str | None = None,
    at: float | None = None,
    select: Select = None,
    json: Json = False,
) -> None:
    """Extrapolate learning curves by an inverse power law.

    Parameters
    ----------
    target
        Estimate the labels needed for this score.
    at
        Estimate the score at this size, in the curve's unit, such as labels per class.
    """
    from dataeff_reports import api
    from dataeff_reports.render import export, tables
    from dataeff_reports.render.forecast import forecast_tables

    share = None if target is None else _share(target)
    forecasts = api.forecast(suite, target=share, at=at, select=select, **results.scope())
    if json:
        show(export.as_json([each.as_dict() for each in forecasts]))
    else:
        show(tables.render(forecast_tables(forecasts)))


def reproduce(
    suite: str,
    /,
    *,
    results: Results = ALL_RESULTS,
    format: Literal["text", "markdown", "latex"] = "text",
    json: Json = False,
) -> None:
    """Set the measured figures beside those that a suite's paper published."""
    from dataeff_reports import api
    from dataeff_reports.render import export, tables
    from dataeff_reports.render.reproduction import reproduction_tables

    cells = api.reproduce(suite, **results.scope())
    if json:
        show(export.as_json([cell.as_dict() for cell in cells]))
    elif cells:
        show(tables.render(reproduction_tables(cells), format))
    else:
        notices.warning(
            "%s has no published figures to compare with, so these are the measured ones alone.", suite
        )
        show(api.leaderboard(suite, **results.scope()).render(format))


def export(
    suite: SuiteName = None,
    /,
    *,
    results: Results = ALL_RESULTS,
    format: Literal["jsonl", "csv"] = "jsonl",
    out: Out = None,
) -> None:
    """Print the records, one trial to a line."""
    records = Selection(suite=suite, **results.scope()).requested()
    if not records:
        notices.warning("No results in %s match.", results.registry)
    elif format == "jsonl":
        emit(b"\n".join(map(orjson.dumps, records)).decode(), out, results.registry)
    else:
        from dataeff_reports.render.export import flat_record

        emit(as_csv(list(map(flat_record, records))), out, results.registry)
