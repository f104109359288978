"""The sizes of the two layers."""

from collections.abc import Sequence

STRIDE = 2
SIDES = (5, 4)
WIDTHS = (25, 16)
FIELD = SIDES[0] + STRIDE * (SIDES[1] - 1)
"""The side of the square of pixels that one patch of layer 2 sees."""
_MAX_SIDE, _MAX_CHANNELS = 256, 16


def size_problem(shape: Sequence[int]) -> str | None:
    channels, height, width = shape
    if min(height, width) >= FIELD and max(height, width) <= _MAX_SIDE and channels <= _MAX_CHANNELS:
        return None
    return (
        f"it needs images from {FIELD}×{FIELD} to {_MAX_SIDE}×{_MAX_SIDE} with at most "
        f"{_MAX_CHANNELS} channels, and these are {height}×{width} with {channels}"
    )


def check_slow_features(counts: Sequence[int] | None) -> None:
    if counts is not None and not (
        len(counts) == 2 and all(0 <= n <= w for n, w in zip(counts, WIDTHS, strict=True))
    ):
        raise ValueError(
            f"slow_features needs one count for each layer, at most {list(WIDTHS)}, not {list(counts)}"
        )
