"""What runs on a Dask worker: it keeps a slot for each of its threads."""

import multiprocessing
import threading
from collections import defaultdict
from typing import Any

from dataeff_core import InputError
from dataeff_core.base import package_digest
from dataeff_core.catalog import third_party_digest
from dataeff_core.execution import Slot, TrialPayload, available_devices, data_for, origins_of
from dataeff_core.planning import Outcome

_slots: dict[str, dict[int, Slot]] = defaultdict(dict)
_ended: set[str] = set()
_slots_lock = threading.Lock()


def _slot(run: str, place: int) -> Slot:
    with _slots_lock:
        if run in _ended:  # the task was on its way, and nobody would close its slot
            raise RuntimeError("The run was stopped.")
        # Dask's nanny starts its worker as a daemon, which Python would forbid to have children.
        multiprocessing.current_process().daemon = False
        return _slots[run].setdefault(place, Slot("cpu"))


def in_slot(run: str, place: int, *call: Any) -> Any:
    return _slot(run, place).call(*call)


def run_in_slot(run: str, place: int, payload: TrialPayload, device: str, timeout: float | None) -> Outcome:
    slot = _slot(run, place)
    slot.device = device
    return slot.run(payload, timeout)


def close_slots(run: str) -> None:
    with _slots_lock:
        _ended.add(run)
    for slot in _slots.pop(run, {}).values():
        slot.close()


def inspect(samples: list[tuple[TrialPayload, list[str]]], core_digest: str, device: str) -> list[str]:
    """The worker's devices. Raises if it lacks a plugin, or has other code or other data."""
    if package_digest("dataeff_core") != core_digest:
        raise InputError("It has another version of dataeff.")
    for payload, digests in samples:
        trial = payload.open()
        for origin, digest in zip(origins_of(trial), digests, strict=True):
            # A third party's origin carries the digest that it had at planning.
            is_package = origin.is_third_party and "+" not in origin.package
            if (third_party_digest(origin.module) if is_package else origin.digest) != digest:
                raise InputError(f"It has another version of {origin.package}.")
        data_for(trial.combination)
    return available_devices(device)
