"""Ends a worker and all that it has started. Except on Windows, the worker leads a process group."""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil

_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)
_SECONDS_TO_TIDY = 2


def end_process_tree(pid: int) -> None:
    children = []
    with suppress(psutil.Error):
        if (worker := psutil.Process(pid)).ppid() == os.getpid():  # the id of a dead one may be in use again
            children = worker.children(recursive=True)
            worker.kill()
    # joblib's helper ignores SIGTERM, and frees the shared memory of the others once they are gone.
    _signal(pid, children, signal.SIGTERM)
    deadline = time.monotonic() + _SECONDS_TO_TIDY
    while any(map(is_running, children)) and time.monotonic() < deadline:
        time.sleep(0.02)
    _signal(pid, children, _KILL)


def end_own_process_tree() -> None:
    _signal(os.getpid(), psutil.Process().children(recursive=True), _KILL)


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _signal(group: int, children: list[psutil.Process], number: int) -> None:
    """The group has those that lost their parent, and `children` those that left the group."""
    for child in children:
        with suppress(psutil.Error):
            child.send_signal(number)
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
            os.killpg(group, number)
