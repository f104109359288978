"""Runs trials on this machine."""

import os
import pdb
import queue
import sys
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import TypeVar
from unittest import mock

from loky import cpu_count
from threadpoolctl import threadpool_limits

from dataeff_core.base.seeding import keeping_generators
from dataeff_core.execution.engines import Finished
from dataeff_core.execution.engines.devices import ONE_THREAD
from dataeff_core.execution.engines.handover import share_plugin_files
from dataeff_core.execution.engines.slot import Slot
from dataeff_core.execution.engines.trial_payload import TrialPayload
from dataeff_core.execution.execute import execute
from dataeff_core.planning.trial import Outcome, Trial

_WORKERS_PER_GPU = 4
_Item = TypeVar("_Item")


def default_jobs(devices: Sequence[str]) -> int:
    cores: int = cpu_count()
    return cores if devices[0] == "cpu" else min(cores, _WORKERS_PER_GPU * len(devices))


def in_workers(trials: Sequence[Trial], jobs: int, devices: Sequence[str], timeout: float | None) -> Finished:
    slots = [Slot(devices[index % len(devices)]) for index in range(min(jobs, len(trials)))]
    idle: queue.SimpleQueue[Slot] = queue.SimpleQueue()
    for slot in slots:
        idle.put(slot)

    def run(trial: Trial) -> tuple[Trial, Outcome]:
        try:
            payload = TrialPayload.pack(trial)
        except Exception as error:
            return trial, Outcome.failure(type(error).__name__, f"It cannot be sent to a worker: {error}")
        slot = idle.get()
        try:
            return trial, slot.run(payload, timeout)
        finally:
            idle.put(slot)

    threads = ThreadPoolExecutor(len(slots))
    done: queue.SimpleQueue[Future[tuple[Trial, Outcome]]] = queue.SimpleQueue()
    try:
        for trial in trials:
            threads.submit(run, trial).add_done_callback(done.put)
        for _ in trials:
            yield _next_of(done).result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for slot in slots:
            slot.close()
        threads.shutdown()


def _next_of(done: queue.SimpleQueue[_Item]) -> _Item:
    while True:  # on Windows, Ctrl-C is noticed only when a wait ends
        with suppress(queue.Empty):
            return done.get(timeout=0.2)


def in_process(trials: Sequence[Trial], device: str, *, debug: bool = False) -> Finished:
    """Run trials one by one in the calling process. It starts no worker, and survives no crash."""
    with one_thread():
        for trial in trials:
            yield trial, execute(trial, device, on_error=_debug if debug else None)


def in_debugger(trials: Sequence[Trial], device: str) -> Finished:
    return in_process(trials, device, debug=True)


def _debug(error: BaseException) -> None:
    traceback.print_exception(error)
    pdb.post_mortem(error.__traceback__)


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute here as a worker would, whether a library is loaded already or will be."""
    share_plugin_files()
    with ExitStack() as stack:
        stack.enter_context(keeping_generators())
        stack.enter_context(mock.patch.dict(os.environ, ONE_THREAD))
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield
