"""Reads a list of tags as programs print it. A cell is parsed, and never evaluated."""

import json
import re
from typing import Any

from dataeff_own_data.reading.cells import as_cell, cell_text

_BRACKETS = {"[": "]", "{": "}", "(": ")"}
_FLAGS = dict.fromkeys(("1", "1.", "1.0", "true"), True) | dict.fromkeys(("0", "0.", "0.0", "false"), False)
_QUOTED = re.compile(r"""(?:np\.str_\()?(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")\)?""")
_STARTS_A_LIST = re.compile(r"""[\[{]\s*['"\[{]""")


def listed_flags(text: str) -> list[bool] | None:
    """Return a list of two or more 0 and 1, such as `[1, 0, 0]` or `[0. 1.]`, or None if the text is none."""
    parts = text[1:-1].casefold().replace(",", " ").split()
    is_list = text[:1] + text[-1:] in ("[]", "()")
    if not is_list or len(parts) < 2 or not set(parts) <= _FLAGS.keys():
        return None
    return [_FLAGS[part] for part in parts]


def listed_tags(text: str) -> list[str] | None:
    """Return the tags of a list, or None if the text is none. A list of anything else is a ValueError."""
    if text == "set()":
        return []
    if not text.startswith(tuple(_BRACKETS)):
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return _printed_tags(text)
    return _tags_of(value)


def _tags_of(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = value.get("choices") if value else []  # Label Studio's form
    if not isinstance(value, list) or any(isinstance(tag, list | dict) for tag in value):
        raise ValueError
    return [cell_text(as_cell(tag)) for tag in value]


def _printed_tags(text: str) -> list[str] | None:
    """Read `['a', 'b']` and `('a',)` of Python, `['a' 'b']` and `[1 2]` of NumPy, and `{a,b}` of SQL."""
    choices = re.fullmatch(r"\{'choices': (\[.*\])\}", text)
    if choices:
        text = choices[1]
    inside = text[1:-1]
    if text[-1] == _BRACKETS[text[0]]:
        if not _QUOTED.sub("", inside).replace(",", "").strip():
            return [re.sub(r"""\\(['"\\])""", r"\1", "".join(groups)) for groups in _QUOTED.findall(inside)]
        if re.fullmatch(r"[\d\s]+", inside):
            return inside.split()
        if text[0] != "(" and not re.search(r"""[\[\]{}"]|(?<!\w)'""", inside):
            return re.split("[,;]", inside)
    if _STARTS_A_LIST.match(text):
        raise ValueError
    return None
