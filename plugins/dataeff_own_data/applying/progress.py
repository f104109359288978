"""Shows how far a long step is, on stderr: a bar in a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from dataeff_core.base import watching

_Step = TypeVar("_Step")
_SECONDS_BETWEEN_LINES = 5
_ITEMS_WORTH_A_LINE = 100


def with_progress(steps: Sequence[_Step], what: str) -> Iterator[_Step]:
    """Yield the steps, and count them as `what`, such as "folds tested"."""
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True, markup=False, highlight=False)
    if console.is_terminal:
        yield from track(steps, description=what, console=console, transient=True)
        return
    shown = time.monotonic()
    for done, step in enumerate(steps, 1):
        yield step
        if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            console.print(f"{done}/{len(steps)} {what}")
            shown = time.monotonic()


@contextmanager
def showing_encoding() -> Iterator[None]:
    """Print now and then how many items have been encoded, as a run does for its trials."""
    stopped = threading.Event()
    with watching() as largest_step:

        def show() -> None:
            while not stopped.wait(2 * _SECONDS_BETWEEN_LINES):
                total, done, what = largest_step() or (0, 0, "")
                if total >= _ITEMS_WORTH_A_LINE:
                    print(f"{done:,}/{total:,} {what}", file=sys.stderr)

        watcher = threading.Thread(target=show, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stopped.set()
            watcher.join()
