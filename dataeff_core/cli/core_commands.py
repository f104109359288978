"""The core's own commands, given through the hook that plugins use."""

from collections.abc import Callable

from cyclopts import App

from dataeff_core.cli import data, listing, registry, running
from dataeff_core.contract.hooks import hookimpl


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    files = App(help="Download datasets, see which are here, move features, or clear the cache.")
    files.command(data.fetch)
    files.command(data.status)
    files.command(data.clear)
    files.command(data.export)
    files.command(data.import_, name="import")
    files.default(data.status)
    return {
        "list": listing.list_entries,
        "run": running.run,
        "data": files,
        "merge": registry.merge,
        "verify": registry.verify,
        "remove": registry.remove,
    }
