"""Runs the pending trials of a plan on an engine, and stores each as it finishes."""

import math
from contextlib import closing, suppress

import attrs

from dataeff_core.base.errors import InputError
from dataeff_core.catalog.discovery import installed_hooks
from dataeff_core.execution.engines import Finished
from dataeff_core.execution.engines.devices import available_devices, visible_devices
from dataeff_core.planning.calls import load
from dataeff_core.planning.planner import Plan, datasets_of
from dataeff_core.planning.trial import Trial
from dataeff_core.store import Registry
from dataeff_core.store.record import Record


@attrs.frozen(kw_only=True)
class RunOptions:
    jobs: int | None = None
    device: str = "cpu"
    timeout: float | None = None
    scheduler: str | None = None
    pdb: bool = False
    quiet: bool = False
    in_process: bool = False

    def __attrs_post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"--jobs must be at least 1, not {self.jobs}.")
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise InputError(f"--timeout must be a positive number of seconds, not {self.timeout}.")
        if (self.pdb or self.in_process) and (self.scheduler or self.timeout):
            flag = "--pdb" if self.pdb else "--in-process"
            raise InputError(f"{flag} starts no worker, so it cannot go with --scheduler or --timeout.")
        if not self.scheduler:
            visible_devices(self.device)


def run_plan(plan: Plan, registry: Registry, options: RunOptions) -> dict[str, Record]:
    """The new records, by id."""
    if not plan.pending:
        with suppress(InputError):  # a registry that is read-only still answers
            registry.fold()
        return {}
    from dataeff_core.execution.progress import RunProgress

    records = {}
    with registry.writer() as store:
        finished = start_engine(plan.pending, options)
        with (
            closing(finished),
            RunProgress(plan.pending, quiet=options.quiet, live=not options.pdb) as progress,
        ):
            progress.say(
                f"{len(plan.pending)} trials to run, {len(plan.trials) - len(plan.pending)} already done."
            )
            for trial, outcome in finished:
                records[trial.id] = trial.record(outcome)
                store(records[trial.id])
                progress.advance(trial, outcome)
    return records


def start_engine(trials: list[Trial], options: RunOptions) -> Finished:
    if options.scheduler:
        finished: Finished | None = installed_hooks().dataeff_scheduler(
            address=options.scheduler, trials=trials, device=options.device, timeout=options.timeout
        )
        if finished is None:
            raise InputError(f"No installed plugin can run trials on {options.scheduler}.")
        return finished
    from dataeff_core.execution.engines import local

    for combination in datasets_of(trials):
        if combination.dataset.traits.describe():  # the others were loaded for the plan
            load(combination.dataset)  # download and decode once, before the workers map the arrays
    devices = available_devices(options.device)
    if options.pdb:
        return local.in_debugger(trials, devices[0])
    if options.in_process:
        return local.in_process(trials, devices[0])
    return local.in_workers(trials, options.jobs or local.default_jobs(devices), devices, options.timeout)
