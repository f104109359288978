"""Random streams that depend on nothing but their key."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import numpy as np

from dataeff_core.base.digests import hash_json

_Result = TypeVar("_Result")


def stream(*key: int | str) -> np.random.RandomState:
    """Return the random stream of a key. It is a RandomState, which no NumPy release changes."""
    plain_key = [part if isinstance(part, str) else int(part) for part in key]
    return np.random.RandomState(np.frombuffer(bytes.fromhex(hash_json(plain_key)), "<u4").astype(np.uint32))


def call_seeded(seed: int, call: Callable[[], _Result]) -> _Result:
    """Make a call with the global generators of Python, NumPy and torch seeded.

    torch is not imported just to be seeded, which takes seconds. So a call that is the first to import it,
    and draws from it unseeded, is made again.
    """
    had_torch = "torch" in sys.modules
    _seed_globals(seed)
    result = call()
    torch = sys.modules.get("torch")
    if had_torch or torch is None or torch.initial_seed() == seed:
        return result
    untouched = torch.Generator().manual_seed(torch.initial_seed()).get_state()
    if torch.equal(torch.get_rng_state(), untouched) and not torch.cuda.is_initialized():
        torch.manual_seed(seed)
        return result
    _seed_globals(seed)
    return call()


def _seed_globals(seed: int) -> None:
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
