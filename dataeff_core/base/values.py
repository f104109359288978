"""Parameter values, however they are nested."""

import enum
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """The value as JSON."""
    match value:
        case enum.Enum():
            return plain(value.value)
        case np.generic() | np.ndarray():
            return plain(value.tolist())
        case float() if not np.isfinite(value):
            return str(value)
        case int() if abs(value) >= 2**63:
            return str(value)
        case float():
            return float(value)
        case str():
            return str(value)
        case None | bool() | int():
            return value
        case Path():
            return value.as_posix()
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case set() | frozenset():
            return sorted(map(plain, value), key=str)
    return getattr(value, "__name__", type(value).__name__)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)
    else:
        yield value


def map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    if type(value) is dict:
        return {key: map_leaves(change, item) for key, item in value.items()}
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map_leaves(change, item) for item in value)
    return change(value)
