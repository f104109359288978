"""The core's own commands, given through the hook that plugins use."""

from collections.abc import Callable

from dataeff_core.cli import listing, running
from dataeff_core.contract.hooks import hookimpl


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    return {"list": listing.list_entries, "run": running.run}
