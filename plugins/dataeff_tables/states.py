"""Turns a fitted model into named arrays and back, which is how a saved model holds it."""

from collections.abc import Mapping
from typing import Any, Self

import attrs
import numpy as np

from dataeff_core import Array


class PlainData:
    """An attrs class whose fields are arrays, numbers, or other such classes.

    Saved models rely on what its subclasses compute. A head that needs something else gets a new class.
    """

    __slots__ = ()

    def state(self: Any) -> dict[str, Array]:
        """Return its fields by name. Those of a part are named `part.field`."""
        arrays: dict[str, Array] = {}
        for name, value in attrs.asdict(self, recurse=False).items():
            if isinstance(value, PlainData):
                arrays |= {f"{name}.{inner}": array for inner, array in value.state().items()}
            else:
                arrays[name] = np.asarray(value)
        return arrays

    @classmethod
    def restore(cls, state: Mapping[str, Array], prefix: str = "") -> Self:
        """Return the instance of which this is the `state()`."""
        attrs_class: Any = cls
        values = {}
        for field in attrs.fields(attrs_class):
            name = prefix + field.name
            if field.type in (int, float):
                values[field.name] = field.type(state[name])
            elif hasattr(field.type, "restore"):
                values[field.name] = field.type.restore(state, f"{name}.")
            else:
                values[field.name] = state[name]
        return cls(**values)
