"""What a trial shares with its run: the time of shared work, the progress of long steps, and pre-training."""

import json
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

_RUN_FOLDER = "DATAEFF_RUN_FOLDER"


@attrs.define
class Ledger:
    spent: float = 0.0
    """The seconds that this process really spent on shared work, or waiting for it."""
    worth: float = 0.0
    """The seconds that this work took whoever did it."""
    pretraining: list[bool | str] = attrs.Factory(list)
    """What the current trial was seen to use."""
    encoded: defaultdict[Path, set[bytes]] = attrs.Factory(lambda: defaultdict(set))
    """For each cache, the items whose encoding the current trial has counted."""
    forced_by: str = ""
    """Names the run of the current trial, if that is to compute cached features again."""

    def now(self) -> float:
        """Read a clock that runs as if all shared work were done here."""
        return time.perf_counter() - self.spent + self.worth


ledger = Ledger()


def note_pretraining(name: bool | str) -> None:
    """Say that the current trial uses these pre-trained weights, so that its row ranks apart."""
    if name and name not in ledger.pretraining:
        ledger.pretraining.append(name)


@contextmanager
def shared_work() -> Iterator[Callable[[float], None]]:
    """Count a block at what its work is worth, which it tells the given function, and not at its own time."""
    started, spent, worth = time.perf_counter(), ledger.spent, ledger.worth
    charges: list[float] = []
    try:
        yield charges.append
    finally:  # shared work inside the block is part of its charge
        ledger.spent, ledger.worth = spent + time.perf_counter() - started, worth + sum(charges)


def run_folder() -> Path | None:
    """Return the temporary folder that the local workers of the current run share."""
    return Path(folder) if (folder := os.environ.get(_RUN_FOLDER)) else None


def report_progress(what: str, done: int, total: int) -> None:
    if folder := run_folder():
        with suppress(OSError):
            (folder / f"{os.getpid()}.step").write_text(
                json.dumps([total, done, what]) if done < total else ""
            )


@contextmanager
def watching() -> Iterator[Callable[[], tuple[int, int, str] | None]]:
    """Make the run's folder. The given function returns the largest step under way: total, done, what."""

    def largest() -> tuple[int, int, str] | None:
        steps = []
        for file in Path(folder).glob("*.step"):
            with suppress(OSError, ValueError):  # it is finished, or being written
                steps.append(tuple(json.loads(file.read_text())))
        return max(steps, default=None)

    with tempfile.TemporaryDirectory(prefix="dataeff-", ignore_cleanup_errors=True) as folder:
        os.environ[_RUN_FOLDER] = folder
        try:
            yield largest
        finally:
            os.environ.pop(_RUN_FOLDER, None)
