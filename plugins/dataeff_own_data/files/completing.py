"""Adds to a message that asks for parameters the whole dataset with them, ready to paste."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from dataeff_core import InputError
from dataeff_core.base import Spec
from dataeff_own_data.reading.targets import MissingParameters


@contextmanager
def completing(name: str, dataset: Any) -> Iterator[None]:
    """Complete such errors of the block, for the dataset that is registered under `name`."""
    try:
        yield
    except MissingParameters as error:
        given = {}
        for field in attrs.fields(type(dataset)):
            value = getattr(dataset, field.name)
            if value != field.default and value != {}:
                given[field.name] = _as_typed(value)
        entry = Spec(name, given | error.parameters)
        raise InputError(f"{error} The dataset is then:\n  -d {shlex.quote(str(entry))}") from None


def _as_typed(value: Any) -> Any:
    if isinstance(value, Path):
        return str(value.relative_to(Path.cwd()) if value.is_relative_to(Path.cwd()) else value)
    return list(map(_as_typed, value)) if isinstance(value, tuple) else value
