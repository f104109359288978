"""Downloads and cached features: the command `data`, and what `--dry-run` says of both."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dataeff_core import hookimpl

if TYPE_CHECKING:
    from dataeff_core.planning import Trial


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


@hookimpl
def dataeff_dry_run(trials: "Sequence[Trial]") -> list[str]:
    from dataeff_cache.rehearsal import preparations

    return list(preparations(trials))
