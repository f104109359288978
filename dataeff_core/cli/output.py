"""All that the commands print or write. Names from other people's files pass through here."""

import io
import sys
from typing import TextIO

from dataeff_core.base.errors import inert


def set_encodings() -> None:
    """Pipes and files get UTF-8, where Windows would choose a code page. A terminal keeps its own."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def show(text: str = "", *, file: TextIO | None = None, end: str = "\n") -> None:
    print(inert(text), file=file, end=end, flush=True)
