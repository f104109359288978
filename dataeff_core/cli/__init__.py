"""The command line. Results go to stdout; progress, notices and errors to stderr."""

import gc
import importlib.metadata
import os
import signal
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter

from dataeff_core.base.errors import InputError
from dataeff_core.cli import applying, data, listing, plugins, registry, reports, running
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
    commands: dict[str, Callable[..., int | None]] = {
        "list": listing.list_entries,
        "run": running.run,
        "leaderboard": reports.leaderboard,
        "compare": reports.compare,
        "plot": reports.plot,
        "forecast": reports.forecast,
        "suggest": applying.suggest,
        "predict": applying.predict,
        "review": applying.review,
        "fit": applying.fit,
        "reproduce": reports.reproduce,
        "export": registry.export,
        "merge": registry.merge,
        "verify": registry.verify,
        "remove": registry.remove,
        "check": plugins.check,
        "new-plugin": plugins.new_plugin,
    }
    for place, (name, command) in enumerate(commands.items()):
        app.command(command, name=name, sort_key=place)
    files = App(
        name="data",
        help="Download datasets, see which are here, move features, or clear the cache.",
        sort_key=len(commands),
    )
    files.command(data.fetch)
    files.command(data.status)
    files.command(data.clear)
    files.command(data.export)
    files.command(data.import_, name="import")
    files.default(data.status)
    app.command(files)
    return app


def run_command(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 0; 1 when a trial or a check failed; 2 for bad input; 130 when stopped."""
    try:
        status = build_app()(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
        return int(status or 0)
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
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
    sys.exit(run_command())
