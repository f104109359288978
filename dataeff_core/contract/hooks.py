"""The hooks that a plugin may implement."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

import pluggy

from dataeff_core.contract.interfaces import Dataset, Learner, Protocol, Regularizer, Selector
from dataeff_core.contract.suite import Suite

hookspec = pluggy.HookspecMarker("dataeff")
hookimpl = pluggy.HookimplMarker("dataeff")


@hookspec
def dataeff_datasets() -> Mapping[str, type[Dataset]] | None:
    """Map names to attrs classes with `load() -> Data`."""


@hookspec
def dataeff_learners() -> Mapping[str, type[Learner]] | None:
    """Map names to attrs classes with `fit(task) -> model`."""


@hookspec
def dataeff_regularizers() -> Mapping[str, type[Regularizer]] | None:
    """Map names to attrs classes with `start(setup) -> Effect`."""


@hookspec
def dataeff_protocols() -> Mapping[str, type[Protocol]] | None:
    """Map names to attrs classes with `run(data, point, bench) -> metrics`."""


@hookspec
def dataeff_selectors() -> Mapping[str, type[Selector]] | None:
    """Map names to attrs classes with `choose(query) -> rows`."""


@hookspec
def dataeff_suites() -> Mapping[str, Suite] | None:
    """Map names to suites."""


@hookspec
def dataeff_commands() -> Mapping[str, Callable[..., int | None]] | None:
    """Map names to functions, each of which becomes `dataeff NAME`.

    A function's signature gives the flags, and its docstring the help. It may return an exit status.
    """


@hookspec
def dataeff_dry_run(trials: Sequence[Any]) -> list[str] | None:
    """Return lines for `--dry-run` on what the trials that are left to run would need."""


@hookspec(firstresult=True)
def dataeff_leaderboard(result: Any) -> Any:
    """Return the table of a `RunResult`, which a run prints at its end."""


@hookspec(firstresult=True)
def dataeff_frame(records: Sequence[Any]) -> Any:
    """Return records as a pandas frame, for `RunResult.to_frame`."""


@hookspec(firstresult=True)
def dataeff_conclusion(result: Any) -> str | None:
    """Return a text that a run prints in place of its table, or None if this `RunResult` is not yours."""


@hookspec(firstresult=True)
def dataeff_scheduler(
    address: str, trials: Sequence[Any], device: str, timeout: float | None
) -> Generator[Any, None, None] | None:
    """Run trials on the cluster that `--scheduler` names, and yield each with its outcome as it finishes.

    Return None for an address that is not yours. `dataeff_core.execution` has what a worker needs.
    """
