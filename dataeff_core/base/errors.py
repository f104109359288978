"""The two errors that dataeff raises on purpose, its notices, and text made safe for a terminal."""

import difflib
import logging
import re
from collections.abc import Iterable


def _make_inert(notice: logging.LogRecord) -> bool:
    notice.msg, notice.args = inert(notice.getMessage()), ()
    return True


notices = logging.getLogger("dataeff")
notices.addFilter(_make_inert)


class InputError(Exception):
    """Something the user gave cannot be used. The command line prints the message and exits with 2."""


class ContractError(Exception):
    """An entry broke the plugin contract, such as a model that returns the wrong shape."""


def near_matches(name: str, valid: Iterable[str]) -> str:
    """The near matches of a name that was not found, then the valid ones."""
    names = sorted(set(valid))
    if not names:
        return "There are none."
    near = difflib.get_close_matches(name.lower(), names, n=3)
    guess = f"Did you mean {' or '.join(map(repr, near))}? " if near else ""
    return f"{guess}Choose from: {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."


def unknown(what: str, name: str, valid: Iterable[str]) -> InputError:
    return InputError(f"Unknown {what} {name!r}. {near_matches(name, valid)}")


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def inert(text: str) -> str:
    """Lines for a terminal, with other control characters written as JSON would, which keeps JSON valid."""
    return re.sub(
        r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", lambda c: f"\\u{ord(c[0]):04x}", text
    )
