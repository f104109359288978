"""Tells classes from labels that are numbers or sets of tags, and stops where it cannot."""

import math
from collections import Counter
from collections.abc import Collection
from typing import Any, Literal, cast

from dataeff_core import Array, InputError, Target
from dataeff_own_data.reading.cells import plain_text
from dataeff_own_data.reading.quantities import quantity_in

TargetName = Literal["class", "number", "tags"] | None
"""A dataset's parameter `target`."""
IF_TAGS = 'If an item can have several, give target="tags".'
IF_NUMBERS = 'If each value is a class, give target="class". For a regression, give target="number".'
WIDE_SEPARATORS = "；，、"  # noqa: RUF001
"""The semicolon and the commas of Chinese and Japanese."""
_MOST_GRADES, _MOST_SINGLES = 10, 5
_MOST_CLASSES = 10_000


class MissingParameters(InputError):
    """Input that cannot be read without further parameters. It holds the likeliest ones."""

    def __init__(self, message: str, **parameters: Any) -> None:
        super().__init__(message)
        self.parameters = parameters


def target_name(target: Target) -> TargetName:
    """Return a kind of label as the parameter `target` takes it."""
    return cast(TargetName, str(target))


def refuse_tags(labels: Array, where: str) -> None:
    """Stop at a label that seems to join several classes."""
    classes = set(labels.tolist()) - {""}
    for sign in f";|#,+&/{WIDE_SEPARATORS} ":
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
                raise MissingParameters(
                    f"In {where}, the label {name!r} seems to join several tags. If each such label is a "
                    'class of its own, give target="class". If an item can have several, give '
                    f'target="tags", separator="{sign}".',
                    target="tags",
                    separator=sign,
                )


def refuse_measurements(labels: Array, where: str, *, may_be_codes: bool = False) -> None:
    """Stop if the labels are so many different numbers that they seem to be measured.

    `may_be_codes` says that they come from an array, where whole numbers usually stand for classes.
    """
    counts = Counter(labels[labels != ""].tolist())
    values = [value for value in map(_value, counts) if value is not None]
    never_repeat = len(counts) == counts.total() > _MOST_SINGLES
    are_many = len(values) > (_MOST_SINGLES if never_repeat else _MOST_GRADES)
    seldom_repeat = len(values) > max(2, 0.75 * counts.total())
    are_rare_fractions = seldom_repeat and not all(value.is_integer() for value in values)
    if not (are_many or are_rare_fractions) or len(values) < 0.8 * len(counts):
        return
    are_drawn_by_class = len(set(counts.values())) == 1 and not seldom_repeat
    if are_drawn_by_class or _number_classes(values) or (may_be_codes and _are_codes(values, counts.total())):
        return
    raise MissingParameters(
        f"The labels of {where} look like measurements: they are {len(values):,} different numbers, "
        f"from {min(values):g} to {max(values):g}. {IF_NUMBERS}",
        target="number",
    )


def _are_codes(values: Collection[float], n_labels: int) -> bool:
    """Return whether these are whole numbers that recur often, or that may be some of 0, 1, 2 and so on."""
    if not all(value.is_integer() for value in values):
        return False
    usual_gap = (max(values) - min(values)) / len(values)
    begin_at_zero = -1 <= min(values) <= 8 * usual_gap and max(values) < _MOST_CLASSES
    return begin_at_zero or n_labels >= 5 * len(values)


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
