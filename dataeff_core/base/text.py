"""Keeps other people's text from steering a terminal."""

import re


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def inert(text: str) -> str:
    """Lines for a terminal, with other control characters written as JSON would, which keeps JSON valid."""
    return re.sub(
        r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda c: f"\\u{ord(c[0]):04x}", text
    )
