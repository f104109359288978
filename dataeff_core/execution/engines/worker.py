"""A process that answers calls, and that takes with it every process that it has started.

A pool will not do: it misses the death of a worker whose children live on, and leaves them running.
"""

import faulthandler
import math
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

import cloudpickle
import psutil
from loky.backend import get_context

from dataeff_core.base.errors import notices
from dataeff_core.execution.engines.process_tree import end_own_process_tree, end_process_tree, is_running

_POLL_SECONDS = 0.3


class WorkerDied(Exception):
    """A worker died. The argument is its exit code: negative for a signal, and None if unknown."""


class Worker:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="dataeff-worker-"))
        self._pipe, theirs = multiprocessing.Pipe()
        # Unlike Python's own, loky's processes take an environment, and do not run the user's script again.
        self._process = get_context("loky").Process(
            target=_serve, args=(theirs, os.getpid(), self.folder), env=dict(environment)
        )
        with theirs:
            self._process.start()
        # It also runs at exit, just before Python would wait for the process for ever.
        self.stop = Finalize(self, _end, (self._process, self.folder), exitpriority=0)

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Any:
        request = cloudpickle.dumps((function, arguments))
        try:
            self._pipe.send_bytes(request)
            answer = self._receive(timeout or math.inf)
        except (EOFError, OSError):
            self._process.join(_POLL_SECONDS)
            self.stop()
            raise WorkerDied(self._process.exitcode) from None
        if answer is None:
            raise TimeoutError
        result, error = cloudpickle.loads(answer)
        if error:
            raise error
        return result

    def _receive(self, seconds: float) -> bytes | None:
        deadline = time.monotonic() + seconds
        while not self._pipe.poll(max(0, min(deadline - time.monotonic(), _POLL_SECONDS))):
            if not self._process.is_alive():
                raise EOFError
            if time.monotonic() >= deadline:
                return None
        return self._pipe.recv_bytes()


def _end(process: Any, folder: Path) -> None:
    end_process_tree(process.pid)
    process.join()
    shutil.rmtree(folder, ignore_errors=True)


# The rest runs in the worker.
def _serve(pipe: Connection, parent: int, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C stops
    if sys.platform != "win32":
        os.setsid()
        os.set_inheritable(pipe.fileno(), False)
        os.register_at_fork(after_in_child=pipe.close)
    multiprocessing.set_start_method(None, force=True)  # the platform's own, which learners expect
    # That joblib's helper had to tidy up is no news.
    os.environ["PYTHONWARNINGS"] = f"{os.environ.get('PYTHONWARNINGS', '')},ignore:resource_tracker".lstrip(
        ","
    )
    notices.disabled = True  # the parent has given them
    os.dup2(2, 1)  # stdout is for results
    faulthandler.enable(2)
    threading.Thread(target=_exit_with, args=(parent, folder), daemon=True).start()
    try:
        while True:
            pipe.send_bytes(_answer(pipe.recv_bytes()))
    finally:
        _exit(folder)


def _answer(request: bytes) -> bytes:
    try:
        function, arguments = cloudpickle.loads(request)
        return bytes(cloudpickle.dumps((function(*arguments), None)))
    except BaseException as error:
        plain = error if isinstance(error, Exception) else RuntimeError(repr(error))
        return bytes(cloudpickle.dumps((None, plain)))


def _exit_with(parent: int, folder: Path) -> None:
    """Exit when the parent is gone, since one that is killed cannot stop its workers."""
    try:
        process = psutil.Process(parent)
        while is_running(process):
            time.sleep(_POLL_SECONDS)
    finally:
        _exit(folder)


def _exit(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    end_own_process_tree()
    os._exit(1)
