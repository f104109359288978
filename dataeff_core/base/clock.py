"""Lets a trial's time tell what a method costs, when some of its work was done before or by others."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import attrs


@attrs.define
class Ledger:
    spent: float = 0.0
    """The seconds that this process really spent on shared work, or waiting for it."""
    worth: float = 0.0
    """The seconds that this work took whoever did it."""


ledger = Ledger()


@contextmanager
def shared_work() -> Iterator[Callable[[float], None]]:
    """Time in the block does not count. Tell the function that it gives what the work is worth."""
    started = time.perf_counter()

    def charge(seconds: float) -> None:
        ledger.worth += seconds

    try:
        yield charge
    finally:
        ledger.spent += time.perf_counter() - started
