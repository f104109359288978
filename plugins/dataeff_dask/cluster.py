"""Runs trials on a Dask cluster.

Dask only carries the trials. Each runs in a slot on its worker, as it would here, so thread caps, time-outs
and crashes behave alike.
"""

import threading
import uuid
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dataeff_core import InputError
from dataeff_core.base import notices, package_digest
from dataeff_core.execution import Finished, TrialPayload, origins_of
from dataeff_core.planning import Outcome, Trial
from dataeff_dask import remote

_CONNECT_SECONDS = 4
_POLL_SECONDS = 0.5
_ATTEMPTS = 3
_BACKLOG_SHOWN = 1000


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
                    client.run(remote.close_slots, run, on_error="ignore")


class _Dispatcher:
    """Hands trials to the workers that passed inspection, as workers come and go."""

    def __init__(self, client: Any, run: str, trials: Sequence[Trial], device: str, timeout: float | None):
        self._client, self._run, self._device, self._timeout = client, run, device, timeout
        self._waiting = deque(trials)
        samples = {trial.combination: trial for trial in trials}.values()
        self._samples = [
            (TrialPayload.pack(trial), [origin.digest for origin in origins_of(trial)]) for trial in samples
        ]
        self._inspections: dict[str, Any] = {}
        self._devices: dict[str, list[str]] = {}
        self._refused: set[str] = set()
        self._running: dict[Any, tuple[Trial, str, int]] = {}
        self._attempts: Counter[Trial] = Counter()
        self._backlog: list[Any] = []
        self._news = threading.Event()

    def results(self) -> Finished:
        had_workers = True
        while self._waiting or self._running:
            self._news.clear()
            threads = self._threads_by_worker()
            if had_workers and not threads:
                notices.warning("The scheduler has no workers; waiting for one. Ctrl-C stops the run.")
            had_workers = bool(threads)
            self._inspect(threads)
            yield from self._collect(threads)
            self._hand_out(threads)
            self._show_backlog()
            if self._waiting or self._running:
                self._news.wait(_POLL_SECONDS)

    def _threads_by_worker(self) -> dict[str, int]:
        try:
            return dict(self._client.nthreads())
        except Exception:
            raise InputError(
                "The connection to the Dask scheduler was lost. Finished trials are kept."
            ) from None

    def _submit(self, worker: str, kind: str, *call: Any) -> Any:
        future = self._client.submit(*call, key=_key(kind), workers=[worker], allow_other_workers=False)
        future.add_done_callback(lambda _: self._news.set())
        return future

    def _show_backlog(self) -> None:
        """An adaptive cluster grows with the tasks that wait, so each waiting trial has one that cannot run.

        Dask expects it to take as long as the other tasks of its name.
        """
        wanted = min(len(self._waiting), _BACKLOG_SHOWN)
        self._backlog = [task for task in self._backlog if not task.done()][:wanted]
        for _ in range(wanted - len(self._backlog)):
            self._backlog.append(self._client.submit(int, key=_key("trial"), resources={"dataeff-never": 1}))

    def _inspect(self, threads: dict[str, int]) -> None:
        for gone in self._inspections.keys() - threads.keys():
            self._inspections.pop(gone).cancel()
        for worker in threads.keys() - self._devices.keys() - self._refused:
            if worker not in self._inspections:
                expected = self._samples, package_digest("dataeff_core"), self._device
                call = remote.in_slot, self._run, 0, remote.inspect, *expected
                self._inspections[worker] = self._submit(worker, "inspection", *call)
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
                    job = self._run, place, TrialPayload.pack(trial), device, self._timeout
                    self._running[self._submit(worker, "trial", remote.run_in_slot, *job)] = (
                        trial,
                        worker,
                        place,
                    )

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


def _key(kind: str) -> str:
    return f"dataeff_{kind}-{uuid.uuid4().hex}"
