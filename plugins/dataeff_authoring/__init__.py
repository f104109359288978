"""The commands about plugins: `list`, `check` and `new-plugin`."""

from collections.abc import Callable

from dataeff_core import hookimpl


@hookimpl
def dataeff_commands() -> dict[str, Callable[..., int | None]]:
    from dataeff_authoring import commands, listing

    return {"list": listing.list_entries, "check": commands.check, "new-plugin": commands.new_plugin}
