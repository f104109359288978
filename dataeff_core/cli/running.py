"""The command `run`, which the core gives through the same hook as a plugin."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable

import attrs

from dataeff_core import api
from dataeff_core.catalog.discovery import installed_hooks
from dataeff_core.cli.options import Device, EntryFlags, Jobs, Plugins, SuiteName
from dataeff_core.cli.output import show
from dataeff_core.contract.hooks import hookimpl
from dataeff_core.planning.planner import Plan
from dataeff_core.store.naming import point_text

_NO_ENTRIES = EntryFlags()


def run(
    suite: SuiteName = None,
    /,
    *,
    entries: EntryFlags = _NO_ENTRIES,
    repeats: int | None = None,
    seed: int | None = None,
    jobs: Jobs = None,
    device: Device = "cpu",
    timeout: float | None = None,
    scheduler: str | None = None,
    plugins: Plugins = (),
    dry_run: bool = False,
    force: bool = False,
    pdb: bool = False,
    in_process: bool = False,
) -> int:
    """Run the trials that are not yet in the registry, then print their table.

    Flags beside a suite replace that part of it.

    Parameters
    ----------
    repeats
        How many draws to run; by default the suite's, or 1.
    seed
        Chooses another series of draws; by default the suite's, or 0.
    timeout
        Seconds after which a trial fails.
    scheduler
        The address of a Dask scheduler to run on.
    dry_run
        Print the plan, with what it would download and encode, and train nothing.
    force
        Run finished trials again, and encode their items again.
    pdb
        Run in this process, and open the debugger where a trial fails.
    in_process
        Run in this process, which saves starting workers. A crash then ends the run.
    """
    work = api.Work(repeats=repeats, seed=seed, plugins=plugins, force=force)
    work.update(attrs.asdict(entries, recurse=False))  # type: ignore[typeddict-item]
    if dry_run:
        show(_describe(api.plan(suite, **work)))
        return 0
    result = api.run(
        suite,
        jobs=jobs,
        device=device,
        timeout=timeout,
        scheduler=scheduler,
        pdb=pdb,
        in_process=in_process,
        **work,
    )
    cached = len(result.records) - result.trained
    show(
        f"{result.trained} trained, {len(result.failed)} failed, {cached} already in {entries.registry}.\n",
        file=sys.stderr,
    )
    show(str(result))
    return 1 if result.failed else 0


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    return {"run": run}


def _describe(plan: Plan) -> str:
    pending = Counter(trial.combination for trial in plan.pending)
    grouped = defaultdict(list)
    for trial in plan.trials:
        grouped[trial.combination].append(trial)
    lines = []
    for combination, trials in grouped.items():
        points = "; ".join(dict.fromkeys(point_text(trial.point) for trial in trials))
        lines.append(
            f"{combination}: {pending[combination]} of {len(trials)} to run{f' ({points})' if points else ''}"
        )
    lines += [f"Skipped {reason}." for reason in plan.skipped]
    for remarks in installed_hooks().dataeff_dry_run(trials=plan.pending):
        lines += remarks
    done = len(plan.trials) - len(plan.pending)
    return "\n".join([*lines, f"{len(plan.trials)} trials: {len(plan.pending)} to run, {done} already done."])
