r"""Text in quotes, which is Python's, except that `"C:\new\scans"` means what it shows."""

import json
import re

# A drive, a dot, a tilde or a server, and then a backslash that no Python programmer would have meant.
_PATH_START = r"""(?:[A-Za-z]:|\.\.?|~|\\\\[\w.-]+)\\(?![\\"']|u[0-9a-f]{4})"""
_STRING = re.compile(rf"""([rR]?)(["'])({_PATH_START}.*?|(?:\\.?|[^\\])*?)(\2|\Z)""", re.DOTALL)
_NO_ESCAPE = re.compile(r"""\\(?![\nabfnrtv0-7"']|N\{|x(?i:[\da-f]{2})|u(?i:[\da-f]{4})|U(?i:[\da-f]{8}))""")
_BY_NUMBER = {json.dumps(char)[1:-1]: f"\\u{ord(char):04x}" for char in "\b\f\n\r\t"}


def quoted(text: str) -> str:
    """It reads back as the same text."""
    written = json.dumps(text, ensure_ascii=False)
    if re.match(_PATH_START, written[1:]):  # such as "Q:" before a line end
        return re.sub(r"\\.", lambda escape: _BY_NUMBER.get(escape[0], escape[0]), written)
    return written


def with_paths_escaped(source: str) -> str:
    """Python source in which the backslashes of Windows paths are doubled."""
    return _STRING.sub(_escaped, source)


def _escaped(string: re.Match[str]) -> str:
    raw, _, body, closed = string.groups()
    is_path = re.match(_PATH_START, body) or ("\\\\" not in body and _NO_ESCAPE.search(body))
    return string[0].replace("\\", "\\\\") if is_path and closed and not raw else string[0]
