"""Shows how far a long step is, on stderr: a bar in a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

_Step = TypeVar("_Step")
_SECONDS_BETWEEN_LINES = 5


def with_progress(steps: Sequence[_Step], what: str) -> Iterator[_Step]:
    """Yield the steps, and count them as `what`, such as "folds tested"."""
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
