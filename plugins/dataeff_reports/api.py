"""The reports, as Python functions."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import attrs

from dataeff_core import InputError, RunResult, SuiteName
from dataeff_core.analysis import tracks_of
from dataeff_core.base import unknown
from dataeff_core.store import Registry, collector_paused, is_dev
from dataeff_reports.benchmarks.compare import Side, meeting_of
from dataeff_reports.benchmarks.scoreboard import only_leagues_of
from dataeff_reports.boards.boards import tracks_to_show
from dataeff_reports.boards.compare import contrast_methods
from dataeff_reports.boards.forecast import Forecast, forecast_curves
from dataeff_reports.boards.notes import Disclosures
from dataeff_reports.boards.ranking import EPSILON, MIXED, TARGET, WHY_UNRANKED
from dataeff_reports.boards.reproduction import Reproduced, reproduce_suite
from dataeff_reports.records.filters import single_names
from dataeff_reports.records.scope import Scope
from dataeff_reports.records.selection import Selection
from dataeff_reports.render.comparison import Comparison, Comparisons, EncoderComparison, ScoreComparison
from dataeff_reports.render.export import trial_frame
from dataeff_reports.render.leaderboard import Leaderboard
from dataeff_reports.render.short_labels import full_label
from dataeff_reports.render.titles import Titles
from dataeff_reports.selection import ReportSelection, same_without_pool

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@collector_paused()
def leaderboard_of_run(result: RunResult) -> Leaderboard:
    """Rank a run's trials; or, if they give a score on a benchmark, their leagues there."""
    if result.is_scored:
        ids = {record["id"] for record in result.records}
        rivals = ReportSelection(suite=result.suite, registry=result.registry, reference=True, dev=result.dev)
        for board in rivals.scoreboards():
            scored = (entrant for entrant in board.contest.entrants if board.contest.has_a_say(entrant))
            if any(record["id"] in ids for entrant in scored for record in entrant.row.records):
                return Leaderboard([], scoreboards=[only_leagues_of(board, ids)], own=ids)
    others = []
    has_setting = same_without_pool(result.records)
    if has_setting:
        others = list(Registry(result.registry).snapshot().search(setting=has_setting).values())
    disclosures = Disclosures.of_suites([result.suite, *result.catalog.suites.values()])
    return Leaderboard.of(
        result.records, others=others, has_given_points=lambda _: True, disclosures=disclosures
    )


def load_frame(suite: SuiteName | None = None, **scope: Unpack[Scope]) -> "pd.DataFrame":
    """Return the records of `load_records`, with a row for each trial and a column for each metric.

    `seconds` is the time that a trial really took, so it adds up to the time of its run on one worker.
    """
    return trial_frame(Selection(suite=suite, **scope).requested())


@collector_paused()
def leaderboard(
    suite: SuiteName | None = None,
    *,
    by: str | None = None,
    metric: str | None = None,
    target: float = TARGET,
    select: str | None = None,
    together: bool = False,
    epsilon: float = EPSILON,
    tasks: bool = False,
    axis: str | None = None,
    **scope: Unpack[Scope],
) -> Leaderboard:
    """Rank the results, benchmark by benchmark and track by track. Print it, or call `render(format)`.

    `by` is "encoder" or "regularizer", and ranks those of a benchmark. `together` keeps pre-trained and
    transductive rows in the table of the others, ranked apart. `tasks` adds a board for each of a benchmark's
    tasks. `axis` names a condition, and gives a board along it for each size.
    """
    selection = ReportSelection(suite=suite, **scope)
    wants_tracks = bool(metric or select or axis)
    if by is not None and (wants_tracks or tasks):
        raise InputError(
            "--by ranks a benchmark's score, so it takes no --metric, --select, --axis or --tasks."
        )
    if by is not None:
        scoreboards = selection.scoreboards_by(by)
    else:
        scoreboards = [] if wants_tracks else selection.scoreboards()
    if tasks or axis:
        records, left_out = selection.shown_and_left_out()
    elif by or (scoreboards and suite):
        records, left_out = [], []
    else:
        covered = {trial for board in scoreboards for trial in board.contest.covered}
        records, left_out = selection.shown_and_left_out(covered | selection.shipped_tasks())
    of_tracks = Leaderboard.of(
        records,
        others=selection.with_rows_of_no_pool(records),
        has_given_points=selection.has_given_points,
        disclosures=selection.disclosures,
        metric=metric,
        target=target,
        select=select,
        together=together or tasks,
        epsilon=epsilon,
        axis=axis,
    )
    return attrs.evolve(
        of_tracks,
        overviews=() if tasks and scoreboards else of_tracks.overviews,
        published=lambda: [figure for each in selection.catalog.suites.values() for figure in each.published],
        main_suites=selection.main_suites,
        left_out=left_out,
        scoreboards=scoreboards,
        titles=lambda: Titles(selection.catalog.entries),
        own=selection.own,
    )


def plot(
    out: str | Path | None = None,
    suite: SuiteName | None = None,
    *,
    by: str | None = None,
    metric: str | None = None,
    select: str | None = None,
    tasks: bool = False,
    axis: str | None = None,
    names: Mapping[str, str] | None = None,
    **scope: Unpack[Scope],
) -> "Figure":
    """Draw the results, and save them if `out` names a .png, .svg or .pdf file. `names` renames rows.

    A benchmark is drawn as the mean over its tasks, unless `tasks` is set. The rest is as for `leaderboard`.
    """
    from dataeff_reports.render.plot import draw_charts

    ranked = leaderboard(
        suite, by=by, metric=metric, select=select, together=True, tasks=tasks, axis=axis, **scope
    )
    return draw_charts(ranked.named(names or {}).charts(), None if out is None else Path(out))


@collector_paused()
def compare(
    first: str,
    second: str,
    suite: SuiteName | None = None,
    *,
    metric: str | None = None,
    select: str | None = None,
    **scope: Unpack[Scope],
) -> Comparisons:
    """Compare two methods, each as `learner+regularizer@selector`, on their draws in common.

    Two heads, selectors or learners of a benchmark are first compared on its score. `suite` keeps to one.
    """
    if metric in WHY_UNRANKED:
        raise InputError(f"{WHY_UNRANKED[metric]} `dataeff leaderboard --metric {metric}` shows it.")
    given = ReportSelection(suite=suite, **scope)
    selection = attrs.evolve(given, regularizers=(), selectors=())
    if " on " in first or " on " in second:  # it may be a row's short label
        contests = selection.contests or attrs.evolve(selection, datasets=(), protocols=()).contests
        first = full_label(first, contests)
        second = full_label(second, contests)
    ours = Side(first, given.regularizers, given.selectors)
    theirs = Side(second, given.regularizers, given.selectors)
    if first == second:  # the same learner twice asks what the regularizer or the selector changes
        ours = Side(first, given.regularizers[:-1], given.selectors[:-1])
        theirs = Side(second, given.regularizers[-1:], given.selectors[-1:])

    comparisons = Comparisons()
    for contest in [] if metric or select else selection.contests:
        meeting = meeting_of(contest, ours, theirs, selection.wanted)
        comparisons += [ScoreComparison.of(contrast, contest.disclosures) for contrast in meeting.by_part]
        if meeting.by_encoder:
            comparisons.append(EncoderComparison.of(meeting.by_encoder, contest.disclosures))
    covered = {trial for contest in selection.contests for trial in contest.covered} if comparisons else set()
    records = [record for record in selection.records() if record["id"] not in covered]
    others = selection.with_rows_of_no_pool(records)
    try:
        our_method = ours.method(others or records)
        their_method = theirs.method(others or records)
        if comparisons and (our_method.is_head or their_method.is_head):  # the score settles it for heads
            return comparisons
        tracks = tracks_to_show(records, select=select, together=True, others=others)
        contrasts = contrast_methods(tracks, our_method, their_method, metric)
    except InputError:
        if comparisons:  # they have met nowhere else
            return comparisons
        selectors = single_names(records, "selector")
        unmatched = [side.name for side in (ours, theirs) if side.name not in selectors]
        if len(unmatched) == 1:  # the other one is a selector
            raise unknown("selector in the results:", unmatched[0], selectors) from None
        raise
    comparisons += [Comparison.of(contrast, selection.disclosures) for contrast in contrasts]
    return comparisons


def forecast(
    suite: SuiteName | None = None,
    *,
    target: float | None = None,
    at: float | None = None,
    select: str | None = None,
    **scope: Unpack[Scope],
) -> list[Forecast]:
    """Estimate the labels needed for a `target` score, or the score `at` a size, for each curve."""
    selection = ReportSelection(suite=suite, **scope)
    records = selection.records_to_rank()
    return forecast_curves(records, target=target, size=at, select=select, disclosures=selection.disclosures)


def reproduce(suite: SuiteName, **scope: Unpack[Scope]) -> list[Reproduced]:
    """Return each published figure of the suite, with the measured one where there is any."""
    selection = ReportSelection(**scope)
    return reproduce_suite(selection.catalog, selection.catalog.suite(suite), selection.matching())


@collector_paused()
def what_does_not_count(**scope: Unpack[Scope]) -> list[str]:
    """Return a sentence on each group of records that no board will rank, with the reason."""
    selection = ReportSelection(**scope)
    if not selection.own and not selection.reference:
        return []
    records = Selection.matching(selection)
    wanted = {record["id"] for record in records}
    sentences = []
    # With -d or -p, a benchmark's other tasks still tell whether a row mixes versions.
    is_narrowed = selection.datasets or selection.protocols
    contests = (attrs.evolve(selection, datasets=(), protocols=()) if is_narrowed else selection).contests
    for contest in contests:
        found = contest.what_does_not_count(wanted, own=wanted)
        for entrant in contest.chosen(wanted):
            # A few trials on one of its datasets are no attempt at the benchmark.
            flags = (
                contest.flags(entrant) if contest.has_a_say(entrant) else [entrant.mixture, entrant.remark]
            )
            if any(flags):
                found.append(f"{entrant.row.label}: {'; '.join(filter(None, flags))}.")
        sentences += [f"{contest.title}: {sentence}" for sentence in found]
    covered = {trial for contest in contests for trial in contest.covered}
    for track in tracks_of(
        record for record in records if record["id"] not in covered and not is_dev(record)
    ):
        sentences += [f"{track.title}: {row.label} {MIXED}." for row in track.rows if row.mixes_sources()]
    return sentences
