"""Counts as messages give them."""


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 item" and "1,200 items"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
