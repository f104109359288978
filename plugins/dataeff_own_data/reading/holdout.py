"""Cuts a test set that stays put as the data grows."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from dataeff_core import Array
from dataeff_core.contract import item_bytes

TEST_SHARE = 0.25


def content_keys(items: Iterable[Any]) -> Array:
    """Return a digest of each item: a text or an array."""
    return np.array([hashlib.sha256(item_bytes(item)).hexdigest()[:32] for item in items], "U32")


def carve(labels: Array, units: Array) -> Array:
    """Return which items are for testing. A unit, a group or an item with its copies, stays whole.

    Units queue by a hash of their own name, so a new one moves only those at the cut. A unit is taken if
    its classes come nearer their share, and keep something to train on.
    """
    members: dict[str, list[int]] = defaultdict(list)
    for unit, label in zip(units.tolist(), labels.tolist(), strict=True):
        members[unit].append(label)
    totals = Counter(labels.tolist())
    taken: Counter[int] = Counter()
    wanted = {label: max(1, TEST_SHARE * total) for label, total in totals.items()}
    chosen = set()
    for unit in sorted(members, key=lambda unit: hashlib.sha256(ascii(unit).encode()).digest()):
        counts = Counter(members[unit])
        growth_of_error = sum(
            (abs(taken[label] + count - wanted[label]) - abs(taken[label] - wanted[label])) / wanted[label]
            for label, count in counts.items()
        )
        leaves_some = all(taken[label] + count < totals[label] for label, count in counts.items())
        has_untested_class = not all(taken[label] for label in counts)
        if leaves_some and (growth_of_error < 0 or has_untested_class):
            taken.update(counts)
            chosen.add(unit)
    return np.array([unit in chosen for unit in units.tolist()], bool)
