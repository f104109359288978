"""The commands, as Python functions."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import attrs

from dataeff_core.base.errors import InputError, notices
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.discovery import Given, register
from dataeff_core.catalog.selection import Entries, Selection, same_without_pool
from dataeff_core.contract.suite import Block, Suite
from dataeff_core.execution.engines.devices import available_devices
from dataeff_core.execution.rerun import Replay, replay_trial, trial_of
from dataeff_core.execution.runner import Options, run_plan
from dataeff_core.planning.planner import Plan, make_plan
from dataeff_core.store import DEFAULT_REGISTRY, Registry, reference_registry
from dataeff_core.store.read_only import editable
from dataeff_core.store.record import ALL_KINDS, Record
from dataeff_core.store.registry import collector_paused
from dataeff_core.store.snapshot import Snapshot

if TYPE_CHECKING:  # reports load SciPy, which listing and workers can do without
    import pandas as pd
    from matplotlib.figure import Figure

    from dataeff_core.analysis.forecast import Forecast
    from dataeff_core.analysis.reproduction import Reproduced
    from dataeff_core.render.comparison import Comparison
    from dataeff_core.render.leaderboard import Leaderboard

SuiteName = str | Path | Suite


class Work(TypedDict, total=False):
    """What to run. Each part that is given replaces that part of the suite's blocks."""

    datasets: Given
    learners: Given
    regularizers: Given
    protocols: Given
    selectors: Given
    heads: Given
    """Each frozen learner gets each of them."""
    repeats: int | None
    seed: int | None
    plugins: Iterable[str | Path]
    registry: str | Path
    force: bool


class Scope(TypedDict, total=False):
    """Which results to report on."""

    registry: str | Path
    reference: bool
    datasets: Entries
    learners: Entries
    regularizers: Entries
    protocols: Entries
    selectors: Entries
    heads: Entries
    plugins: Iterable[str | Path]


@attrs.frozen
class RunResult:
    """The records of all planned trials, of which `trained` ran in this call. It prints as their table."""

    records: list[Record] = attrs.field(repr=False)
    trained: int
    failed: list[Record] = attrs.field(repr=lambda failed: str(len(failed)))
    skipped: list[str]
    others: Sequence[Record] = attrs.field(default=(), repr=False)
    """The registry's records without an unlabelled pool, if this run had one on the same draws."""
    conclusion: str = ""
    rivals: Selection | None = attrs.field(default=None, repr=False)
    """If the suite is a benchmark: all of its results, the shipped ones too."""
    is_advice: bool = attrs.field(default=False, repr=False)
    """Whether the conclusion is printed in place of the table."""

    def leaderboard(self) -> "Leaderboard":
        """Rank these trials; or, if they give a score on a benchmark, all of its rows."""
        from dataeff_core.render.leaderboard import Leaderboard

        ids = {record["id"] for record in self.records}
        for board in self.rivals.scoreboards() if self.rivals else ():
            if any(
                score.cells and not ids.isdisjoint(r["id"] for r in score.row.records)
                for score in board.scores
            ):
                return Leaderboard([], scoreboards=[board])
        return Leaderboard.of(self.records, others=self.others, has_given_points=lambda _: True)

    def __str__(self) -> str:
        return "\n\n".join(filter(None, ["" if self.is_advice else str(self.leaderboard()), self.conclusion]))

    def _repr_markdown_(self) -> str:
        closing = "".join(f"\n    {line}" for line in self.conclusion.splitlines())  # indented, it stays text
        return (
            closing
            if self.is_advice
            else self.leaderboard().render("markdown") + (closing and f"\n\nIn short:\n{closing}")
        )


def _plan(suite: SuiteName | None, work: Work, *, fetch: bool) -> tuple[Plan, Snapshot, Suite]:
    if strange := work.keys() - Work.__optional_keys__:
        raise TypeError(
            f"Unexpected argument {min(strange)!r}; choose from {sorted(Work.__optional_keys__)}."
        )
    catalog = Catalog(work.get("plugins", ()))
    given: Mapping[str, Any] = work
    entries = {f"{kind}s": register(catalog, kind, given.get(f"{kind}s", ())) for kind in ALL_KINDS}
    named = Suite("", (Block(),)) if suite is None else catalog.suite(suite)
    blocks = named.replacing(**entries, repeats=work.get("repeats"), seed=work.get("seed"))
    stored = Registry(work.get("registry", DEFAULT_REGISTRY)).snapshot()
    heads, force = register(catalog, "learner", work.get("heads", ())), work.get("force", False)
    return make_plan(catalog, blocks, stored, force=force, fetch=fetch, heads=heads), stored, named


def plan(suite: SuiteName | None = None, **work: Unpack[Work]) -> Plan:
    """What `run` would do. Nothing is downloaded, trained or written."""
    return _plan(suite, work, fetch=False)[0]


def run(
    suite: SuiteName | None = None,
    *,
    jobs: int | None = None,
    device: str = "cpu",
    timeout: float | None = None,
    scheduler: str | None = None,
    pdb: bool = False,
    quiet: bool = False,
    in_process: bool = False,
    **work: Unpack[Work],
) -> RunResult:
    """Run the trials that the registry does not have yet. A failed trial is a record, not an exception."""
    options = Options(
        jobs=jobs,
        device=device,
        timeout=timeout,
        scheduler=scheduler,
        pdb=pdb,
        quiet=quiet,
        in_process=in_process,
    )
    planned, stored, named = _plan(suite, work, fetch=True)
    for reason in planned.skipped:
        notices.warning("Skipped %s.", reason)
    if planned.pending:
        stored.check()  # damage that would stop the write is found before anything trains
    new = run_plan(planned, Registry(work.get("registry", DEFAULT_REGISTRY)), options)
    records = [editable(new.get(trial.id) or stored[trial.id]) for trial in planned.trials]
    others = list(stored.search(setting=test).values()) if (test := same_without_pool(records)) else []
    failed = [record for record in records if record["status"] != "ok"]
    is_scored = named.benchmark and not (work.get("datasets") or work.get("protocols"))
    due = named.blocks[0]
    if is_scored and (
        (work.get("repeats") or due.repeats) < due.repeats or work.get("seed") not in (None, due.seed)
    ):
        notices.warning(
            "These trials give no score, which takes %d repeats of seed %d.", due.repeats, due.seed
        )
    registry = work.get("registry", DEFAULT_REGISTRY)
    rivals = Selection(suite=named, registry=registry, reference=True) if is_scored else None
    trials = {trial.id: trial for trial in planned.trials}

    def arguments(record: Record) -> dict[str, Any]:
        trial = trials[record["id"]]
        entries = {kind: getattr(trial.combination, kind) for kind in ("dataset", "learner", "regularizer")}
        return entries | {"seed": trial.seed, "device": device}

    advice = planned.advise(records, arguments) if planned.advise else ""
    conclusion = advice or (planned.conclude(records) if planned.conclude else "")
    return RunResult(
        records, len(planned.pending), failed, planned.skipped, others, conclusion, rivals, bool(advice)
    )


def load_records(suite: SuiteName | None = None, **scope: Unpack[Scope]) -> list[Record]:
    """The matching records of the registry. The reference is among them only if it is asked for."""
    return list(map(editable, Selection(suite=suite, **scope).requested()))


def load_frame(suite: SuiteName | None = None, **scope: Unpack[Scope]) -> "pd.DataFrame":
    """The records of `load_records`, with a row for each trial and a column for each metric."""
    from dataeff_core.render.export import trial_frame

    return trial_frame(Selection(suite=suite, **scope).requested())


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
    from dataeff_core.render.leaderboard import Leaderboard
    from dataeff_core.render.titles import Titles

    selection = Selection(suite=suite, **scope)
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
    from dataeff_core.render.plot import draw_charts

    found = leaderboard(suite, metric=metric, select=select, together=True, tasks=tasks, axis=axis, **scope)
    return draw_charts(found.named(names or {}).charts(), None if out is None else Path(out))


def compare(
    first: str, second: str, *, metric: str | None = None, select: str | None = None, **scope: Unpack[Scope]
) -> "list[Comparison]":
    """Compare two methods, each as `learner+regularizer@selector`, on their draws in common.

    Two heads, selectors or learners of a benchmark are first compared on its score.
    """
    from dataeff_core.analysis.methods import Method
    from dataeff_core.render.comparison import compare_methods, compare_scores, missing_rival

    selection = Selection(**scope)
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
    from dataeff_core.analysis.forecast import forecast_curves

    return forecast_curves(Selection(suite=suite, **scope).records_to_rank(), target, at, select)


def reproduce(suite: SuiteName, **scope: Unpack[Scope]) -> "list[Reproduced]":
    """Each published figure of the suite, with the measured one where there is any."""
    from dataeff_core.catalog.published import reproduce_suite

    selection = Selection(**scope)
    catalog = selection.catalog
    return reproduce_suite(catalog, catalog.suite(suite), selection.matching())


def replay(
    record: Record | str,
    *,
    registry: str | Path = DEFAULT_REGISTRY,
    plugins: Iterable[str | Path] = (),
    device: str = "cpu",
    dataset: Given = (),
    learner: Given = (),
    regularizer: Given = (),
    protocol: Given = (),
    selector: Given = (),
    head: Given = (),
) -> Replay:
    """Run a recorded trial again in this process, and return its model, samples and predictions.

    `record` may be an id or its beginning. Entries from a script, and data whose path the record does not
    hold, are given again as for `run`.
    """
    if isinstance(record, str):
        known = (reference_registry().snapshot(), Registry(registry).snapshot())
        found = list({key: each[key] for each in known for key in each if key.startswith(record)}.values())
        if len(found) != 1:
            raise InputError(
                f"{len(found)} records of {registry} and the reference have an id like {record!r}."
            )
        record = editable(found[0])
    catalog = Catalog(plugins)
    register(catalog, "learner", head)
    entries = zip(ALL_KINDS, (dataset, learner, regularizer, protocol, selector), strict=True)
    given: dict[str, str] = {kind: text for kind, entry in entries for text in register(catalog, kind, entry)}
    return replay_trial(trial_of(catalog, record, given), record, available_devices(device)[0])
