"""The command line. Results go to stdout; progress, notices and errors to stderr."""

import gc
import importlib.metadata
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Any, cast

from cyclopts import App, CycloptsError, Parameter, UnknownCommandError

from dataeff_core.base.errors import InputError, notices
from dataeff_core.catalog.discovery import Catalog, installed_hooks
from dataeff_core.cli import running
from dataeff_core.cli.output import set_encodings, show


def build_app() -> App:
    app = App(
        name="dataeff",
        help="Measure how good a learner is when it gets few labelled examples. "
        "Start with `dataeff run quickstart`.",
        version=lambda: importlib.metadata.version("dataeff"),
        default_parameter=Parameter(negative=(), json_list=False),
        suppress_keyboard_interrupt=False,
        result_action="return_value",
        help_format="plaintext",
    )
    commands = _commands()
    for place, (name, command) in enumerate(commands.items()):
        app.command(command, name=name)
        app[name].sort_key = place
    return app


def _commands() -> dict[str, Callable[..., int | None]]:
    """Collect the commands. A later plugin wins a name, so that a release breaks no plugin."""
    commands: dict[str, Callable[..., int | None]] = {}
    plugins = installed_hooks(first=running).dataeff_commands.get_hookimpls()
    for plugin in plugins:
        try:
            with redirect_stdout(sys.stderr):  # stdout is for results
                found = dict(cast(Any, plugin.function()) or {})
            if not all(isinstance(name, str) and callable(command) for name, command in found.items()):
                raise TypeError("dataeff_commands must return a dict of names and functions")
        except Exception as error:
            notices.warning("Plugin %s: its commands are left out. %r", plugin.plugin_name, error)
            continue
        for name in found.keys() & commands.keys():
            notices.warning("The command %r of %s is used in place of another.", name, plugin.plugin_name)
        commands |= found
    return commands


def run_command(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 0; 1 when a trial or a check failed; 2 for bad input; 130 when stopped."""
    try:
        status = build_app()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
        return int(status or 0)
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except UnknownCommandError as error:
        [name, *_] = error.unused_tokens or [""]
        message = f"{name} is a suite. Write `dataeff run {name}`." if name in Catalog().suites else error
        show(f"Error: {message}", file=sys.stderr)
        return 2
    except (InputError, CycloptsError, OSError) as error:
        show(f"Error: {error}", file=sys.stderr)
        return 2
    except MemoryError as error:
        show(f"Error: Out of memory. Use fewer or smaller items. {error}".strip(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        show("Stopped. What had finished is kept; the same command goes on from there.", file=sys.stderr)
        return 130


def main() -> None:
    set_encodings()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(200_000, 50, 50)  # records hold no cycles, and a large registry has millions of dicts
    status = run_command()
    gc.freeze()  # or the interpreter would search them for cycles as it exits
    sys.exit(status)
