"""Tells classes from labels that are numbers or sets of tags, and stops where it cannot."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Literal

from dataeff_core import Array, InputError
from dataeff_own_data.reading.cells import plain_text
from dataeff_own_data.reading.quantities import quantity_in

Target = Literal["class", "number", "tags"] | None
MULTI_LABEL = "Multi-label data is not supported yet: give one class for each item."
REGRESSION = (
    'If each value is a class, give target="class". A regression (target="number") is not supported yet.'
)
_MOST_GRADES, _MOST_SINGLES = 10, 5


def require_supported(target: Target) -> None:
    if target not in (None, "class"):
        raise InputError(f'target="{target}" is not supported yet: so far, each label must be a class.')


def refuse_tags(labels: Array, where: str) -> None:
    """Stop at a label that seems to join several classes."""
    classes = set(labels.tolist()) - {""}
    for sign in ";|#,+&/ ":
        joined = {
            name: frozenset(map(str.strip, name.split(sign))) for name in sorted(classes) if sign in name
        }
        n_orders = Counter(joined.values())
        n_uses = Counter(part for parts in joined.values() for part in parts)
        for name, parts in joined.items():
            if len(parts) < 2 or "" in parts or _value(name) is not None:
                continue
            # "North East" is a class of its own, beside "North" and "East".
            joins_classes = sign != " " and parts <= classes
            shares_a_part = sign in ";|#" and any(part in classes or n_uses[part] > 1 for part in parts)
            if joins_classes or shares_a_part or n_orders[parts] > 1:
                raise InputError(
                    f"In {where}, the label {name!r} seems to join several classes. Keep one class for each "
                    'item or, if each such label is a class of its own, give target="class". '
                    f'Multi-label data is not supported yet, so target="tags" and separator="{sign}" '
                    "cannot be given."
                )


def refuse_measurements(labels: Array, where: str) -> None:
    """Stop if the labels are so many different numbers that they seem to be measured."""
    counts = Counter(labels[labels != ""].tolist())
    values = [value for value in map(_value, counts) if value is not None]
    never_repeat = len(counts) == counts.total() > _MOST_SINGLES
    if len(values) <= (_MOST_SINGLES if never_repeat else _MOST_GRADES) or len(values) < 0.8 * len(counts):
        return
    are_drawn_by_class = len(set(counts.values())) == 1 and not never_repeat
    if not (are_drawn_by_class or _number_classes(values)):
        raise InputError(
            f"The labels of {where} look like measurements: they are {len(values):,} different numbers, "
            f"from {min(values):g} to {max(values):g}. {REGRESSION}"
        )


def _number_classes(values: Collection[float]) -> bool:
    """Return whether these count from 0 or 1 without a gap."""
    return any(set(values) == set(range(start, start + len(values))) for start in (0, 1))


def _value(label: str) -> float | None:
    """Return the number that a label is, with at most a unit of measure: "3rd" and "12a" are names."""
    text = plain_text(label)
    for value, unit in (quantity_in(text, "."), quantity_in(text, ",")):
        is_name = unit.isalpha() and text.isalnum() and unit not in ("kg", "cm", "mm", "km", "min")
        if not math.isnan(value) and not is_name:
            return value
    return None
