"""Prints a report, or writes it to a file."""

from pathlib import Path

from dataeff_core import InputError
from dataeff_core.cli import show
from dataeff_core.store import require_replaceable, write_output


def prepare_output(out: Path, registry: Path) -> None:
    """Refuse a file that must not be overwritten, and make its folder."""
    if out.resolve() == registry.expanduser().resolve():
        raise InputError(f"--out {out} would overwrite a registry. Choose another file.")
    require_replaceable(out)
    out.parent.mkdir(parents=True, exist_ok=True)


def emit(text: str, out: Path | None, registry: Path) -> None:
    if out is None:
        show(text)
    else:
        prepare_output(out, registry)
        write_output(out, f"{text}\n".encode())
