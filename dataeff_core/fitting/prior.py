"""What a dataset tells a learner besides its labels."""

from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from dataeff_core.contract.dataset import Data
from dataeff_core.contract.items import item_keys
from dataeff_core.contract.samples import Array, Column


@attrs.frozen(eq=False)
class Prior:
    """What is known before the first label.

    It goes by the classes' names and the items' content, since a protocol may renumber and shuffle both.
    """

    descriptions: Mapping[str, str] = attrs.Factory(dict)
    columns: tuple[Column, ...] = ()
    guesses: Mapping[bytes, str] = attrs.Factory(dict)
    """The name of the class that is guessed for an item, by the item's key."""

    @classmethod
    def of(cls, data: Data) -> "Prior":
        guesses = {}
        if data.guesses is not None and data.unlabelled is not None:
            rows = np.flatnonzero(data.guesses >= 0)
            names = [data.classes[number] for number in data.guesses[rows]]
            guesses = dict(zip(item_keys(data.unlabelled[rows]), names, strict=True))
        return cls(data.descriptions, data.columns, guesses)

    def descriptions_of(self, classes: Sequence[str]) -> tuple[str, ...]:
        return tuple(self.descriptions.get(name, name) for name in classes)

    def guesses_for(self, pool: Array | None, classes: Sequence[str]) -> Array | None:
        """Return the number of the guessed class for each item of a pool, or -1."""
        if pool is None or not self.guesses:
            return None
        numbers = {name: number for number, name in enumerate(classes)}
        guessed = (self.guesses.get(key, "") for key in item_keys(pool))
        return np.array([numbers.get(name, -1) for name in guessed], np.int64)
