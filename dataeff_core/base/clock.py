"""What a trial shares with its run: the time of shared work, the progress of long steps, and pre-training."""

import json
import multiprocessing
import operator
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs
import psutil

_RUN_FOLDER = "DATAEFF_RUN_FOLDER"


def cpu_time() -> float:
    """Return the CPU seconds of this process, and of the processes that it has started."""
    ended = os.times()
    seconds = time.process_time() + ended.children_user + ended.children_system
    for child in multiprocessing.active_children():  # such as joblib's workers
        with suppress(psutil.Error):
            seconds += sum(psutil.Process(child.pid).cpu_times()[:2])
    return seconds


@attrs.frozen
class Time:
    """Seconds, split by whose work they were. Shared work, such as encoding, is done once for many trials."""

    own: float = 0.0
    """The time on the clock, outside shared work."""
    own_cpu: float = 0.0
    """The CPU time outside shared work."""
    shared: float = 0.0
    """The recorded cost of the shared work that was used, whoever did it."""
    encoding: float = 0.0
    """The part of `shared` that encoded items."""

    def __add__(self, other: "Time") -> "Time":
        return Time(*map(operator.add, attrs.astuple(self), attrs.astuple(other)))

    def __sub__(self, other: "Time") -> "Time":
        return Time(*map(operator.sub, attrs.astuple(self), attrs.astuple(other)))


@attrs.define
class Ledger:
    """What this process knows of the trial that it is running."""

    correction: Time = Time()
    """Takes the time really spent on shared work off the clocks, and adds that work's recorded cost."""
    pretraining: list[bool | str] = attrs.Factory(list)
    """The pre-trained weights that the trial was seen to use."""
    provenance: dict[str, str] = attrs.Factory(dict)
    """What entries have noted for the trial's record."""
    encoded: defaultdict[Path, set[bytes]] = attrs.Factory(lambda: defaultdict(set))
    """For each cache, the items whose encoding the trial has counted."""
    forced_by: str = ""
    """Names the trial's run, if that is to compute cached features again."""

    def now(self) -> Time:
        """Return the seconds spent so far, with shared work at its recorded cost."""
        return Time(own=time.perf_counter(), own_cpu=cpu_time()) + self.correction


ledger = Ledger()


def note_pretraining(name: bool | str) -> None:
    """Say that the current trial uses these pre-trained weights, so that its row ranks apart."""
    if name and name not in ledger.pretraining:
        ledger.pretraining.append(name)


def note_provenance(key: str, value: str) -> None:
    """Add a fact about how the current trial ran, such as its precision, to its record. No id covers it."""
    ledger.provenance[key] = value


@contextmanager
def shared_work() -> Iterator[Callable[[Time], None]]:
    """Count a block at the cost that it passes to the given function, in place of the time that it takes."""
    started = ledger.now()
    costs: list[Time] = []
    try:
        yield costs.append
    finally:  # shared work inside the block is part of its cost
        ledger.correction += sum(costs, Time()) - (ledger.now() - started)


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
