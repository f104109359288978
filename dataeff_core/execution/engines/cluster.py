"""Runs trials on a Dask cluster.

Dask only carries the trials. Each runs in a slot on its worker, as it would here, so thread caps, time-outs
and crashes behave alike.
"""

import multiprocessing
import threading
import time
import uuid
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dataeff_core.base.code import package_digest
from dataeff_core.base.errors import InputError, notices
from dataeff_core.execution.engines import Finished
from dataeff_core.execution.engines.devices import available_devices
from dataeff_core.execution.engines.slot import Parcel, Slot
from dataeff_core.execution.execute import data_for
from dataeff_core.planning.trial import Outcome, Trial

_CONNECT_SECONDS = 4
_POLL_SECONDS = 0.25
_ATTEMPTS = 3


def on_cluster(trials: Sequence[Trial], address: str, device: str, timeout: float | None) -> Finished:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install ".[cluster]" in a clone of dataeff.') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    run = uuid.uuid4().hex
    with client:
        try:
            yield from _Dispatcher(client, run, trials, device, timeout).results()
        finally:
            with suppress(Exception):  # the scheduler may be gone
                if client.status == "running":
                    client.run(_close_slots, run, on_error="ignore")


class _Dispatcher:
    """Hands trials to the workers that passed inspection, as workers come and go."""

    def __init__(self, client: Any, run: str, trials: Sequence[Trial], device: str, timeout: float | None):
        self._client, self._run, self._device, self._timeout = client, run, device, timeout
        self._waiting = deque(trials)
        samples = {trial.combination: trial for trial in trials}.values()
        self._samples = [(Parcel.pack(trial), trial.combination.sources()) for trial in samples]
        self._inspections: dict[str, Any] = {}
        self._devices: dict[str, list[str]] = {}
        self._refused: set[str] = set()
        self._running: dict[Any, tuple[Trial, str, int]] = {}
        self._attempts: Counter[Trial] = Counter()

    def results(self) -> Finished:
        from distributed import wait

        had_workers = True
        while self._waiting or self._running:
            threads = self._threads_by_worker()
            if had_workers and not threads:
                notices.warning("The scheduler has no workers; waiting for one. Ctrl-C stops the run.")
            had_workers = bool(threads)
            self._inspect(threads)
            yield from self._collect(threads)
            self._hand_out(threads)
            if self._running:
                with suppress(Exception):  # a time-out, or a failure that the next round collects
                    wait(list(self._running), _POLL_SECONDS, "FIRST_COMPLETED")
            elif self._waiting:
                time.sleep(_POLL_SECONDS)

    def _threads_by_worker(self) -> dict[str, int]:
        try:
            return dict(self._client.nthreads())
        except Exception:
            raise InputError(
                "The connection to the Dask scheduler was lost. Finished trials are kept."
            ) from None

    def _submit(self, worker: str, *call: Any) -> Any:
        return self._client.submit(*call, workers=[worker], allow_other_workers=False, pure=False)

    def _inspect(self, threads: dict[str, int]) -> None:
        for worker in threads.keys() - self._devices.keys() - self._refused:
            if worker not in self._inspections:
                expected = self._samples, package_digest("dataeff_core"), self._device
                self._inspections[worker] = self._submit(worker, _in_slot, self._run, 0, _inspect, *expected)
            elif self._inspections[worker].done():
                try:
                    self._devices[worker] = self._inspections.pop(worker).result()
                except Exception as error:
                    self._refused.add(worker)
                    notices.warning("Worker %s is not used. %s: %s", worker, type(error).__name__, error)
        if threads and self._refused >= threads.keys():
            raise InputError("No worker of the cluster can run these trials; the reasons are above.")

    def _hand_out(self, threads: dict[str, int]) -> None:
        busy = {(worker, place) for _, worker, place in self._running.values()}
        for worker in threads.keys() & self._devices.keys():
            for place in range(threads[worker]):
                if self._waiting and (worker, place) not in busy:
                    trial, devices = self._waiting.popleft(), self._devices[worker]
                    device = devices[(list(self._devices).index(worker) + place) % len(devices)]
                    job = self._run, place, Parcel.pack(trial), device, self._timeout
                    self._running[self._submit(worker, _run_in_slot, *job)] = trial, worker, place

    def _collect(self, threads: dict[str, int]) -> Finished:
        for future, (trial, worker, _) in list(self._running.items()):
            if not future.done() and worker in threads:
                continue
            del self._running[future]
            outcome = Outcome.failure("killed", f"Its Dask worker was lost {_ATTEMPTS} times.")
            with suppress(Exception):
                outcome = future.result(timeout=_CONNECT_SECONDS) if future.status == "finished" else outcome
            future.cancel()
            self._attempts[trial] += 1
            # A batch system that reclaims a node kills all its processes, which is no fault of the trial.
            if outcome.error and outcome.error["kind"] == "killed" and self._attempts[trial] < _ATTEMPTS:
                self._waiting.appendleft(trial)
            else:
                yield trial, outcome


# The rest runs on a Dask worker.
_slots: dict[str, dict[int, Slot]] = defaultdict(dict)
_slots_lock = threading.Lock()


def _slot(run: str, place: int) -> Slot:
    with _slots_lock:
        # Dask's nanny starts its worker as a daemon, which Python would forbid to have children.
        multiprocessing.current_process().daemon = False
        return _slots[run].setdefault(place, Slot("cpu"))


def _in_slot(run: str, place: int, *call: Any) -> Any:
    return _slot(run, place).call(*call)


def _run_in_slot(run: str, place: int, parcel: Parcel, device: str, timeout: float | None) -> Outcome:
    slot = _slot(run, place)
    slot.device = device
    return slot.run(parcel, timeout)


def _close_slots(run: str) -> None:
    for slot in _slots.pop(run, {}).values():
        slot.close()


def _inspect(samples: list[tuple[Parcel, dict[str, str]]], core_digest: str, device: str) -> list[str]:
    """The worker's devices. Raises if it lacks a plugin, or has other code or other data."""
    if package_digest("dataeff_core") != core_digest:
        raise InputError("It has another version of dataeff.")
    for parcel, sources in samples:
        combination = parcel.open().combination
        for kind, choice in combination.choices.items():
            if choice.entry.origin.digest != sources[kind]:
                raise InputError(f"It has another version of {choice.entry.origin.package}.")
        data_for(combination)
    return available_devices(device)
