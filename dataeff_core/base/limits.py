"""Stated limits, far above real use. Input beyond one is refused before anything is allocated."""

import math
from collections.abc import Sequence

from dataeff_core.base.errors import InputError

MAX_TRIALS = 1_000_000
MAX_ENTRIES_PER_GRID = 10_000
MAX_TUNED_SETTINGS = 1000
MAX_IMAGE_SIDE = 1024
MAX_FILE_PIXELS = 80_000_000
MAX_ARRAY_VALUES = 4_000_000_000
MAX_TEXT_BYTES = 1_000_000
MAX_TABLE_BYTES = 200_000_000
MAX_TABLE_ROWS = 1_000_000
MAX_TABLE_COLUMNS = 5000
MAX_TABLE_CELLS = 25_000_000


def require_array_fits(what: str, shape: Sequence[int]) -> None:
    """Refuses, as bad input, an array that would pass the limit on its size."""
    if math.prod(shape) > MAX_ARRAY_VALUES:
        raise InputError(
            f"{what} would hold {math.prod(shape):,} values (shape {tuple(shape)}); "
            f"the limit is {MAX_ARRAY_VALUES:,}. Use fewer or smaller images."
        )
