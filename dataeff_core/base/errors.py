"""The two errors that dataeff raises on purpose, and the channel for its notices."""

import difflib
import logging
from collections.abc import Iterable

from dataeff_core.base.text import inert


def _make_inert(notice: logging.LogRecord) -> bool:
    notice.msg, notice.args = inert(notice.getMessage()), ()
    return True


notices = logging.getLogger("dataeff")
notices.addFilter(_make_inert)


class InputError(Exception):
    """Something the user gave cannot be used. The command line prints the message and exits with 2."""


class ContractError(Exception):
    """An entry broke the plugin contract, such as a model that returns the wrong shape."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """The near matches of a name that was not found, then the valid ones."""
    names = sorted(set(valid))
    if not names:
        return "There are none."
    near = difflib.get_close_matches(name.lower(), names, n=3)
    guess = f"Did you mean {' or '.join(map(repr, near))}? " if near else ""
    return f"{guess}Choose from: {', '.join(names[:40])}{', ...' if len(names) > 40 else ''}."


def unknown(what: str, name: str, valid: Iterable[str]) -> InputError:
    return InputError(f"Unknown {what} {name!r}. {suggest(name, valid)}")
