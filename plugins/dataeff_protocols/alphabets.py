"""What the one-shot protocols share: alphabets of characters, and matching by nearest features."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from dataeff_core import Array, Bench


def characters_by_alphabet(classes: Sequence[str]) -> list[list[int]]:
    """The class numbers of each alphabet. Classes are named alphabet/character."""
    alphabets = defaultdict(list)
    for number, name in enumerate(classes):
        alphabets[name.partition("/")[0]].append(number)
    return list(alphabets.values())


def shuffled_alphabets(classes: Sequence[str], bench: Bench) -> list[Array]:
    """Alphabets, and the characters of each, in this repeat's order. Smaller draws nest in larger ones."""
    alphabets = characters_by_alphabet(classes)
    order = bench.random("alphabets").permutation(len(alphabets))
    return [bench.random("characters", number).permutation(alphabets[number]) for number in order]


def nearest(probes: Array, targets: Array) -> Array:
    """For each probe, the number of the closest target by Euclidean distance."""
    differences = probes[:, None].astype(np.float64) - targets
    return np.asarray(np.einsum("ptd,ptd->pt", differences, differences).argmin(1))
