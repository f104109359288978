"""A dataset's classes: those that the user has named, or else those of its labels."""

import re
from collections.abc import Collection, Mapping

import attrs
import numpy as np

from dataeff_core import Array, InputError
from dataeff_core.base import notices, unknown
from dataeff_own_data.reading.labels import folded


@attrs.frozen
class Classes:
    """The names of the classes in the order of their numbers, and the descriptions of those that have one."""

    names: tuple[str, ...]
    descriptions: dict[str, str]

    @classmethod
    def of(cls, labels: Array, *, named: Mapping[str, str], guesses: Array | None, where: str) -> "Classes":
        """Return the `named` classes, or else those of the labels. Guesses help out until these have two."""
        names = set(named or labels.tolist()) - {""}
        if len(named) == 1:
            raise InputError(f"Name two or more classes for {where}, not only {min(named)!r}.")
        if len(names) < 2 and guesses is not None:
            spellings = {folded(name): name for name in [*sorted(set(guesses.tolist())), *names]}
            names = set(spellings.values()) - {""}
        return cls(in_order(names), {name: named[name] for name in sorted(named) if named[name]})

    def number_labels(self, labels: Array, noun: str) -> Array:
        """Return the class number of each label, or -1 for none. A label of another class is refused."""
        numbers = self._numbers(labels)
        strays = labels[(numbers < 0) & (labels != "")]
        if len(strays):
            error = unknown(noun, str(strays[0]), self.names)
            raise InputError(f"{error} Mend that label, or add it to classes=.")
        return numbers

    def number_guesses(self, guesses: Array) -> Array:
        """Return the class number of each guess, or -1 where it names none of the classes."""
        numbers = self._numbers(guesses)
        strays = guesses[(numbers < 0) & (guesses != "")]
        if len(strays):
            notices.warning(
                "Guesses that name no class, such as %r, are left out: %d in all. classes= can name more.",
                str(strays[0]),
                len(strays),
            )
        return numbers

    def _numbers(self, texts: Array) -> Array:
        exact = {name: number for number, name in enumerate(self.names)}
        loose = {folded(name): number for name, number in exact.items()}
        distinct, places = np.unique(texts, return_inverse=True)
        numbers = [exact.get(text, loose.get(folded(text), -1)) for text in distinct.tolist()]
        return np.array(numbers, np.int64)[places]


def in_order(names: Collection[str]) -> tuple[str, ...]:
    """Sort the names: by value if all are integers."""
    are_integers = all(re.fullmatch("-?[0-9]{1,18}", name) for name in names)
    return tuple(sorted(sorted(names), key=int) if are_integers else sorted(names))
