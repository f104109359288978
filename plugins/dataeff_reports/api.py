"""The reports, as Python functions."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import attrs

from dataeff_core import InputError, RunResult, Scope, SuiteName
from dataeff_core.store import Registry, collector_paused
from dataeff_reports.selection import ReportSelection, same_without_pool

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from dataeff_reports.boards.forecast import Forecast
    from dataeff_reports.boards.reproduction import Reproduced
    from dataeff_reports.render.comparison import Comparison
    from dataeff_reports.render.leaderboard import Leaderboard


def leaderboard_of_run(result: RunResult) -> "Leaderboard":
    """Rank a run's trials; or, if they give a score on a benchmark, all of its rows."""
    from dataeff_reports.render.leaderboard import Leaderboard

    if result.is_scored:
        ids = {record["id"] for record in result.records}
        rivals = ReportSelection(suite=result.suite, registry=result.registry, reference=True, dev=result.dev)
        for board in rivals.scoreboards():
            scored = (score.row for score in board.scores if score.cells)
            if any(record["id"] in ids for row in scored for record in row.records):
                return Leaderboard([], scoreboards=[board])
    others = []
    if lacks_only_the_pool := same_without_pool(result.records):
        others = list(Registry(result.registry).snapshot().search(setting=lacks_only_the_pool).values())
    return Leaderboard.of(result.records, others=others, has_given_points=lambda _: True)


def load_frame(suite: SuiteName | None = None, **scope: Unpack[Scope]) -> "pd.DataFrame":
    """The records of `load_records`, with a row for each trial and a column for each metric."""
    from dataeff_reports.render.export import trial_frame

    return trial_frame(ReportSelection(suite=suite, **scope).requested())


@collector_paused()
def leaderboard(
    suite: SuiteName | None = None,
    *,
    metric: str | None = None,
    target: float = 0.9,
    select: str | None = None,
    together: bool = False,
    epsilon: float = 0.5,
    tasks: bool = False,
    axis: str | None = None,
    **scope: Unpack[Scope],
) -> "Leaderboard":
    """Rank the results, benchmark by benchmark and track by track. Print it, or call `render(format)`.

    `together` keeps pre-trained and transductive rows in the table of the others, ranked apart. `tasks` adds
    the boards of a benchmark's tasks. `axis` names a condition, and gives a board along it for each size.
    """
    from dataeff_reports.render.leaderboard import Leaderboard
    from dataeff_reports.render.titles import Titles

    selection = ReportSelection(suite=suite, **scope)
    scoreboards = [] if metric or select or axis else selection.scoreboards()
    if tasks or axis:
        records, left_out = selection.shown_and_left_out()
    elif scoreboards:
        covered = {trial for board in scoreboards for trial in board.covered}
        records, left_out = ([], []) if suite else selection.shown_and_left_out(covered)
    else:
        records, left_out = selection.shown_and_left_out(
            selection.shipped_tasks() if metric or select else ()
        )
    options = {"metric": metric, "target": target, "select": select, "together": together, "epsilon": epsilon}
    others, given = selection.on_any_protocol(records), selection.has_given_points
    return attrs.evolve(
        Leaderboard.of(records, others=others, has_given_points=given, axis=axis, **options),
        published=lambda: [p for s in selection.catalog.suites.values() for p in s.published],
        main_suites=selection.main_suites,
        left_out=left_out,
        scoreboards=scoreboards,
        titles=lambda: Titles(selection.catalog.entries),
    )


def plot(
    out: str | Path | None = None,
    suite: SuiteName | None = None,
    *,
    metric: str | None = None,
    select: str | None = None,
    tasks: bool = False,
    axis: str | None = None,
    names: Mapping[str, str] | None = None,
    **scope: Unpack[Scope],
) -> "Figure":
    """Draw the results, and save them if `out` names a .png, .svg or .pdf file. `names` renames rows.

    A benchmark is drawn as the mean over its tasks, unless `tasks` is set. `axis` is as for `leaderboard`.
    """
    from dataeff_reports.render.plot import draw_charts

    found = leaderboard(suite, metric=metric, select=select, together=True, tasks=tasks, axis=axis, **scope)
    return draw_charts(found.named(names or {}).charts(), None if out is None else Path(out))


def compare(
    first: str, second: str, *, metric: str | None = None, select: str | None = None, **scope: Unpack[Scope]
) -> "list[Comparison]":
    """Compare two methods, each as `learner+regularizer@selector`, on their draws in common.

    Two heads, selectors or learners of a benchmark are first compared on its score.
    """
    from dataeff_reports.boards.methods import Method
    from dataeff_reports.render.comparison import compare_methods, compare_scores, missing_rival

    selection = ReportSelection(**scope)
    unfiltered = attrs.evolve(selection, regularizers=(), selectors=())
    scoreboards = [] if metric or select or selection != unfiltered else unfiltered.scoreboards()
    on_scores = compare_scores(scoreboards, first, second)
    covered = {trial for board in scoreboards if on_scores for trial in board.covered}
    records = [record for record in unfiltered.records() if record["id"] not in covered]
    others = unfiltered.on_any_protocol(records)
    flags = [selection.regularizers, selection.selectors]
    sides = [flags, flags]
    if first == second:  # the same learner twice asks what the regularizer or the selector changes
        sides = [[texts[:-1] for texts in flags], [texts[-1:] for texts in flags]]
    try:
        ours, theirs = (
            Method.read(others or records, text, *side)
            for text, side in zip((first, second), sides, strict=True)
        )
        return on_scores + compare_methods(records, ours, theirs, metric, select, others)
    except InputError as error:
        if on_scores:  # they have met nowhere else
            return on_scores
        raise missing_rival(scoreboards, first, second) or error from None


def forecast(
    suite: SuiteName | None = None,
    *,
    target: float | None = None,
    at: float | None = None,
    select: str | None = None,
    **scope: Unpack[Scope],
) -> "list[Forecast]":
    """Estimate the labels needed for a `target` accuracy, or the accuracy `at` a size, for each curve."""
    from dataeff_reports.boards.forecast import forecast_curves

    return forecast_curves(ReportSelection(suite=suite, **scope).records_to_rank(), target, at, select)


def reproduce(suite: SuiteName, **scope: Unpack[Scope]) -> "list[Reproduced]":
    """Each published figure of the suite, with the measured one where there is any."""
    from dataeff_reports.boards.published import reproduce_suite

    selection = ReportSelection(**scope)
    catalog = selection.catalog
    return reproduce_suite(catalog, catalog.suite(suite), selection.matching())
