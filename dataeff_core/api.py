"""The commands, as Python functions."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import attrs

from dataeff_core.base.errors import notices
from dataeff_core.catalog import Catalog
from dataeff_core.catalog.given import Given, register
from dataeff_core.contract.suite import Block, Suite
from dataeff_core.execution.runner import RunOptions, run_plan
from dataeff_core.planning.planner import Plan, make_plan, note_missing_pool
from dataeff_core.planning.trial import Trial
from dataeff_core.store import DEFAULT_REGISTRY, Registry
from dataeff_core.store.read_only import editable
from dataeff_core.store.record import ALL_KINDS, Record
from dataeff_core.store.snapshot import Snapshot

if TYPE_CHECKING:
    import pandas as pd

    from dataeff_reports.render.leaderboard import Leaderboard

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
    dev: bool
    """Score on a held-out third of each training set, and touch no test item."""


@attrs.frozen
class RunResult:
    """What a run gave. It prints as the table of its trials."""

    records: list[Record] = attrs.field(repr=False)
    """The records of all planned trials, also of those that were done before."""
    trained: int
    """How many of them ran in this call."""
    failed: list[Record] = attrs.field(repr=lambda failed: str(len(failed)))
    skipped: list[str]
    suite: Suite = attrs.field(kw_only=True, repr=False)
    plan: Plan = attrs.field(kw_only=True, repr=False)
    registry: str | Path = attrs.field(kw_only=True, repr=False)
    device: str = attrs.field(kw_only=True, repr=False)
    dev: bool = attrs.field(kw_only=True, repr=False)
    catalog: Catalog = attrs.field(kw_only=True, repr=False)
    is_scored: bool = attrs.field(kw_only=True, repr=False)
    """Whether the run covered a benchmark's own tasks and protocol."""
    conclusion: str = ""
    """A plugin's text in place of the table, such as the advice of `assess`."""

    def leaderboard(self) -> "Leaderboard":
        """Rank these trials; or, if they give a score on a benchmark, all of its rows."""
        board: Leaderboard = self.catalog.hooks.dataeff_leaderboard(result=self)
        return board

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each trial, as `load_frame` does."""
        frame: pd.DataFrame = self.catalog.hooks.dataeff_frame(records=self.records)
        return frame

    def __str__(self) -> str:
        return self.conclusion or str(self.leaderboard())

    def _repr_markdown_(self) -> str:
        if self.conclusion:  # indented, it stays text
            return "".join(f"\n    {line}" for line in self.conclusion.splitlines())
        return self.leaderboard().render("markdown")


def _plan(suite: SuiteName | None, work: Work, *, fetch: bool) -> tuple[Plan, Snapshot, Suite, Catalog]:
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
    planned = make_plan(
        catalog, blocks, stored, force=force, fetch=fetch, heads=heads, dev=work.get("dev", False)
    )
    if suite is None:  # a suite leaves the pool out on purpose
        note_missing_pool(planned.trials)
    return planned, stored, named, catalog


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
    options = RunOptions(
        jobs=jobs,
        device=device,
        timeout=timeout,
        scheduler=scheduler,
        pdb=pdb,
        quiet=quiet,
        in_process=in_process,
    )
    planned, stored, named, catalog = _plan(suite, work, fetch=True)
    for reason in planned.skipped:
        notices.warning("Skipped %s.", reason)
    if planned.pending:
        stored.check()  # damage that would stop the write is found before anything trains
    registry = Registry(work.get("registry", DEFAULT_REGISTRY))
    if named.screen:
        planned, new = _run_screened(planned, named.screen, stored, registry, options)
    else:
        new = run_plan(planned, registry, options)
    records = [editable(new.get(trial.id) or stored[trial.id]) for trial in planned.trials]
    failed = [record for record in records if record["status"] != "ok"]
    is_scored = named.benchmark and not (work.get("datasets") or work.get("protocols"))
    due = named.blocks[0]
    if is_scored and (
        (work.get("repeats") or due.repeats) < due.repeats or work.get("seed") not in (None, due.seed)
    ):
        notices.warning(
            "These trials give no score, which takes %d repeats of seed %d.", due.repeats, due.seed
        )
    result = RunResult(
        records,
        len(planned.pending),
        failed,
        planned.skipped,
        suite=named,
        plan=planned,
        registry=work.get("registry", DEFAULT_REGISTRY),
        device=device,
        dev=work.get("dev", False),
        catalog=catalog,
        is_scored=bool(is_scored),
    )
    return attrs.evolve(result, conclusion=catalog.hooks.dataeff_conclusion(result=result) or "")


def _run_screened(
    whole: Plan, screen: Callable[..., list[Trial]], stored: Snapshot, registry: Registry, options: RunOptions
) -> tuple[Plan, dict[str, Record]]:
    """Run in rounds what a suite's `screen` picks. Return that part of the plan, and its records by id."""
    pending = {trial.id for trial in whole.pending}
    records = {trial.id: stored[trial.id] for trial in whole.trials if trial.id not in pending}
    while True:
        trials = screen(whole.trials, records)
        due = [trial for trial in trials if trial.id not in records]
        if not due:
            return Plan(trials, [trial for trial in trials if trial.id in pending], whole.skipped), records
        records |= run_plan(Plan(trials, due, whole.skipped), registry, options)
