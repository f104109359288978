"""Cuts a test set that stays put as the data grows."""

import hashlib
from collections import Counter, defaultdict

import numpy as np

from dataeff_core import Array
from dataeff_core.contract import item_bytes

TEST_SHARE = 0.25


def content_keys(items: Array) -> Array:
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
    totals, taken = Counter(labels.tolist()), Counter[int]()
    wanted = {label: max(1, TEST_SHARE * total) for label, total in totals.items()}
    chosen = set()
    for unit in sorted(members, key=lambda unit: hashlib.sha256(ascii(unit).encode()).digest()):
        counts = Counter(members[unit])
        change = sum(
            (abs(taken[c] + n - wanted[c]) - abs(taken[c] - wanted[c])) / wanted[c] for c, n in counts.items()
        )
        leaves_some = all(taken[c] + n < totals[c] for c, n in counts.items())
        if leaves_some and (change < 0 or not all(taken[c] for c in counts)):
            taken.update(counts)
            chosen.add(unit)
    return np.array([unit in chosen for unit in units.tolist()], bool)
