"""The command `data`: it downloads datasets, moves cached features between machines, and clears the cache."""

from collections.abc import Callable

from dataeff_core import hookimpl


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    from cyclopts import App

    from dataeff_cache import commands

    data = App(help="Download datasets, see which are here, move features, or clear the cache.")
    data.command(commands.fetch)
    data.command(commands.status)
    data.command(commands.clear)
    data.command(commands.export)
    data.command(commands.import_, name="import")
    data.default(commands.status)
    return {"data": data}
