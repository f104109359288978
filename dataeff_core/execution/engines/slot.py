"""One worker process, replaced after a crash or a time-out so that a fault costs one trial."""

import os
import re
import signal
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

import attrs
import cloudpickle
import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor

from dataeff_core.base.errors import notices
from dataeff_core.base.local_modules import LocalModule, serve
from dataeff_core.catalog.origins import PluginFile
from dataeff_core.execution.engines.devices import worker_environment
from dataeff_core.execution.execute import execute
from dataeff_core.planning.trial import Outcome, Trial


@attrs.frozen
class Parcel:
    """A trial in transit. Plugin files are loaded before the classes that they define are looked up."""

    files: tuple[PluginFile, ...]
    payload: bytes
    modules: tuple[LocalModule, ...] = ()

    @classmethod
    def pack(cls, trial: Trial) -> "Parcel":
        origins = [origin for choice in trial.combination.choices.values() for origin in choice.origins]
        files = tuple({origin.file: None for origin in origins if origin.file})
        modules = tuple({module: None for origin in origins for module in origin.modules})
        return cls(files, cloudpickle.dumps(trial), modules)

    def open(self) -> Trial:
        serve(self.modules)
        for file in self.files:
            file.load()
        trial: Trial = cloudpickle.loads(self.payload)
        return trial


class Slot:
    def __init__(self, device: str) -> None:
        self.device = device
        self._executor: Any = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, parcel: Parcel, timeout: float | None) -> Outcome:
        started = time.monotonic()
        try:
            if timeout:  # starting the worker and importing the plugins is not the trial's time
                self.call(_unpack, parcel)
                started = time.monotonic()
            outcome: Outcome = self.call(_execute, parcel, self.device, timeout=timeout)
            return outcome
        except TimeoutError:
            kind, message = "timeout", f"The trial timed out: it ran longer than --timeout {timeout:g} s."
        except BrokenProcessPool as error:
            kind, message = _cause_of_death(str(error))
        except Exception as error:
            kind, message = type(error).__name__, "".join(traceback.format_exception_only(error)).strip()
        self._stop()
        return Outcome.failure(kind, message, time.monotonic() - started)

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Any:
        with self._lock:
            if self._closed:
                raise RuntimeError("The run was stopped.")
            if self._executor is None:
                self._executor = ProcessPoolExecutor(
                    1, initializer=_start_worker, initargs=(os.getpid(),), env=worker_environment()
                )
            future = self._executor.submit(function, *arguments)
        return future.result(timeout)

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _stop(self) -> None:
        with self._lock:
            executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(kill_workers=True)


def _cause_of_death(report: str) -> tuple[str, str]:
    codes = re.search(r"exit codes of the workers are \{(.*?)\}", report)
    code = codes[1] if codes else "unknown"
    if "SIGKILL" in code or "SIGTERM" in code:
        return "killed", f"The worker was killed by {code}. The usual cause is running out of memory."
    return "crash", f"The worker process died in the trial, with exit status {code}."


def _start_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
    notices.disabled = True  # the parent has given them
    os.dup2(2, 1)  # stdout is for results
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    try:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    finally:
        os._exit(1)


def _unpack(parcel: Parcel) -> None:
    parcel.open()


def _execute(parcel: Parcel, device: str) -> Outcome:
    return execute(parcel.open(), device)
