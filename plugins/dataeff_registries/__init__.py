"""For whoever keeps a registry: the commands `merge`, `verify` and `remove`, and the replay of a trial."""

from collections.abc import Callable

from dataeff_core import hookimpl


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    from dataeff_registries import commands

    return {"merge": commands.merge, "verify": commands.verify, "remove": commands.remove}
