"""Lets a long step inside a local worker show its progress in the parent, through a temporary folder."""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_VARIABLE = "DATAEFF_ACTIVITY"


def report(what: str, done: int, total: int) -> None:
    if folder := os.environ.get(_VARIABLE):
        with suppress(OSError):
            Path(folder, str(os.getpid())).write_text(json.dumps([total, done, what]) if done < total else "")


@contextmanager
def watching() -> Iterator[Callable[[], tuple[int, int, str] | None]]:
    """A function that gives the largest step under way in workers started meanwhile: total, done, what."""

    def largest() -> tuple[int, int, str] | None:
        steps = []
        for file in Path(folder).iterdir():
            with suppress(OSError, ValueError):  # it is finished, or being written
                steps.append(tuple(json.loads(file.read_text())))
        return max(steps, default=None)

    with tempfile.TemporaryDirectory(prefix="dataeff-", ignore_cleanup_errors=True) as folder:
        os.environ[_VARIABLE] = folder
        try:
            yield largest
        finally:
            os.environ.pop(_VARIABLE, None)
