"""Random streams that depend on nothing but their key."""

import importlib.abc
import importlib.machinery
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from dataeff_core.base.digests import hash_json


def stream(*key: int | str) -> np.random.RandomState:
    """Return the random stream of a key. It is a RandomState, which no NumPy release changes."""
    plain_key = [part if isinstance(part, str) else int(part) for part in key]
    return np.random.RandomState(np.frombuffer(bytes.fromhex(hash_json(plain_key)), "<u4").astype(np.uint32))


class _SeedTorchOnImport(importlib.abc.MetaPathFinder):
    """Seeds torch when it is imported, as by a learner inside `fit`."""

    seed = 0

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_seed(module: Any) -> None:
                execute(module)
                module.manual_seed(self.seed)

            spec.loader.exec_module = execute_and_seed
        return spec


_torch_seeder = _SeedTorchOnImport()


def seed_globals(seed: int) -> None:
    """Seed the generators that a learner may use without thinking of it."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    else:
        _torch_seeder.seed = seed
        if _torch_seeder not in sys.meta_path:
            sys.meta_path.insert(0, _torch_seeder)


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
    if _torch_seeder in sys.meta_path:
        sys.meta_path.remove(_torch_seeder)
    if torch := sys.modules.get("torch"):
        torch.seed()
