"""Items that are to be labelled, and a dataset that can name, show and read such items."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np

from dataeff_core import Array, Data


@attrs.frozen(eq=False)
class Items:
    """Items to be labelled."""

    names: Array
    """The files' relative paths, or the rows' numbers from 1."""
    images: Array
    """The items, of any kind."""
    index: Array | None = None
    """The index of the DataFrame or Series that they came from."""
    cells: list[dict[str, Any]] | None = None
    """Their rows of the table that they came from."""

    @classmethod
    def numbered(cls, images: Array) -> "Items":
        return cls(np.arange(1, len(images) + 1), images)


@attrs.frozen(eq=False, kw_only=True, repr=False)
class LabellableData(Data):
    """A dataset that tells `predict` and `suggest` how to name, show and read its items."""

    unlabelled_names: Array | None = None
    """A name for each unlabelled item. By default they are numbered from 1."""
    read_new: Callable[[Any], Items] | None = None
    """Turns a path, or data in memory, into items like these."""
    preview: Callable[[Sequence[str], int], Array] | None = None
    """Returns pictures of the named items at a given side, as uint8."""
