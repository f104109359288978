"""Random streams that depend on nothing but their key."""

import importlib
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from dataeff_core.base.digests import hash_json
from dataeff_core.base.local_modules import is_bundled


def stream(*key: int | str) -> np.random.RandomState:
    """Return the random stream of a key. It is a RandomState, which no NumPy release changes."""
    plain_key = [part if isinstance(part, str) else int(part) for part in key]
    return np.random.RandomState(np.frombuffer(bytes.fromhex(hash_json(plain_key)), "<u4").astype(np.uint32))


def load_torch_for(entry: object) -> None:
    """Import torch for an entry that is not bundled: it might import torch in its fit, and find no seed."""
    if not is_bundled(type(entry).__module__):
        importlib.import_module("torch")


def seed_globals(seed: int, entry: object) -> None:
    """Seed the generators that an entry may use without thinking of it."""
    load_torch_for(entry)
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def keeping_generators() -> Iterator[None]:
    """Leave the caller's global generators as they were, although each fit seeds them."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        restore.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            restore.enter_context(torch.random.fork_rng(gpus))
        else:
            restore.callback(_unseed_torch)
        yield


def _unseed_torch() -> None:
    if torch := sys.modules.get("torch"):
        torch.seed()
