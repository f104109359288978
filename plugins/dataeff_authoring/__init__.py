"""Tools for the authors of plugins: `check` and `new-plugin`."""

from collections.abc import Callable

from dataeff_core import hookimpl


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    from dataeff_authoring import commands

    return {"check": commands.check, "new-plugin": commands.new_plugin}
