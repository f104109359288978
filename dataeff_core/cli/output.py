"""All that the commands print or write. Names from other people's files pass through here."""

import io
import sys
from pathlib import Path
from typing import TextIO

from dataeff_core.base.errors import InputError, inert
from dataeff_core.store.output import require_replaceable


def set_encodings() -> None:
    """Pipes and files get UTF-8, where Windows would choose a code page. A terminal keeps its own."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def show(text: str = "", *, file: TextIO | None = None, end: str = "\n") -> None:
    print(inert(text), file=file, end=end, flush=True)


def prepare_output(out: Path, registry: Path) -> None:
    """Refuse a file that must not be overwritten, and make its folder."""
    if out.resolve() == registry.expanduser().resolve():
        raise InputError(f"--out {out} would overwrite a registry. Choose another file.")
    require_replaceable(out)
    out.parent.mkdir(parents=True, exist_ok=True)
