"""The notation of each kind of label."""

from collections.abc import Collection

from dataeff_core import Data, InputError
from dataeff_core.base import unknown
from dataeff_own_data.reading.class_labels import ClassNotation
from dataeff_own_data.reading.notation import Notation
from dataeff_own_data.reading.number_labels import NumberNotation
from dataeff_own_data.reading.tag_labels import TagNotation
from dataeff_own_data.reading.targets import MissingParameters, TargetName

NOTATIONS: dict[str, type[Notation]] = {
    notation.target: notation for notation in (ClassNotation, NumberNotation, TagNotation)
}
"""The class that reads and writes each kind of label."""


def notation_of(data: Data) -> Notation:
    """Return how the labels of any dataset are written in a list."""
    return getattr(data, "notation", None) or NOTATIONS[data.target]()


def notation_for(
    target: TargetName, *, separator: str | None, classes: Collection[str], has_guesses: bool
) -> Notation:
    """Return the notation that a dataset's parameters ask for, or refuse those that do not go together."""
    if target is not None and target not in NOTATIONS:
        raise unknown("target", str(target), NOTATIONS)
    if separator is not None and target != "tags":
        raise MissingParameters(
            "separator= names the sign that joins an item's tags; that between a file's cells is found "
            'without it. Leave it out, or give target="tags".',
            target="tags",
        )
    if target in (None, "class"):
        return ClassNotation(is_stated=target is not None)
    if has_guesses:
        raise InputError(f'Guesses can only be classes. With target="{target}", leave out guesses=.')
    if target == "number":
        if classes:
            raise InputError('Numbers have no classes. With target="number", leave out classes=.')
        return NumberNotation()
    if separator == "":
        raise InputError('separator= needs a sign, such as ";".')
    return TagNotation(separator=separator, known=tuple(classes))
