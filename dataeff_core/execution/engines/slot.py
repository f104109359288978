"""One worker process, replaced after a crash or a time-out so that a fault costs one trial."""

import signal
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from dataeff_core.execution.engines.devices import gpu_is_broken, worker_environment
from dataeff_core.execution.engines.handover import open_for_children
from dataeff_core.execution.engines.trial_payload import TrialPayload
from dataeff_core.execution.engines.worker import Worker, WorkerDied
from dataeff_core.execution.execute import execute
from dataeff_core.planning.trial import Outcome

_LEAK_BYTES = 4e9


class Slot:
    def __init__(self, device: str) -> None:
        self.device = device
        self._worker: Worker | None = None
        self._first_memory = 0
        self._closed = False
        self._lock = threading.Lock()

    def run(self, parcel: TrialPayload, timeout: float | None) -> Outcome:
        started = time.monotonic()
        try:
            worker = self._started()
            if timeout:  # starting the worker and importing the plugins is not the trial's time
                worker.call(_unpack, parcel, worker.folder)
                started = time.monotonic()
            answer: tuple[Outcome, bool, int] = worker.call(
                _execute, parcel, worker.folder, self.device, timeout=timeout
            )
            outcome, broken, memory = answer
            self._first_memory = self._first_memory or memory
            if broken or memory - self._first_memory > _LEAK_BYTES:
                self._stop()
            return outcome
        except TimeoutError:
            kind, message = "timeout", f"The trial timed out: it ran longer than --timeout {timeout:g} s."
        except WorkerDied as death:
            kind, message = _cause_of_death(*death.args)
        except Exception as error:
            kind, message = type(error).__name__, "".join(traceback.format_exception_only(error)).strip()
        seconds = time.monotonic() - started
        self._stop()
        return Outcome.failure(kind, message, seconds)

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Any:
        return self._started().call(function, *arguments, timeout=timeout)

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _started(self) -> Worker:
        with self._lock:
            if self._closed:
                raise RuntimeError("The run was stopped.")
            if self._worker is None:
                self._worker, self._first_memory = Worker(worker_environment()), 0
            return self._worker

    def _stop(self) -> None:
        with self._lock:
            worker, self._worker = self._worker, None
            if worker:
                worker.stop()


def _cause_of_death(code: int | None) -> tuple[str, str]:
    signals = {-number: number.name for number in signal.Signals}
    status = "unknown" if code is None else f"{signals.get(code, 'EXIT')}({code})"
    if status.startswith(("SIGKILL", "SIGTERM")):
        return "killed", f"The worker was killed by {status}. The usual cause is running out of memory."
    return "crash", f"The worker process died in the trial, with exit status {status}."


def _unpack(parcel: TrialPayload, folder: Path) -> None:
    open_for_children(parcel, folder)


def _execute(parcel: TrialPayload, folder: Path, device: str) -> tuple[Outcome, bool, int]:
    outcome = execute(open_for_children(parcel, folder), device)
    return outcome, gpu_is_broken(device), psutil.Process().memory_info().rss
