"""The one rule for every file that a command writes: no input is replaced, and nobody's work is lost."""

import hashlib
import itertools
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dataeff_core.base.errors import InputError, notices
from dataeff_core.base.files import replace_file
from dataeff_core.data.cache import cache_folder
from dataeff_core.store.storage import looks_like_registry


def require_replaceable(out: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a registry, one of the `inputs`, or a file in an input folder that dataeff did not write."""
    if out.suffix == ".journal" or looks_like_registry(out):
        raise InputError(f"--out {out} would overwrite a registry. Choose another file.")
    for path in inputs if out.is_file() else ():
        is_inside = path.is_dir() and out.resolve().is_relative_to(path.resolve())
        if (path.exists() and path.samefile(out)) or (is_inside and not is_as_written(out)):
            raise InputError(f"--out {out} would overwrite an input of this command. Choose another file.")


def write_output(out: Path, content: bytes, inputs: Iterable[Path] = ()) -> None:
    """Write a file atomically. An earlier one is kept as NAME.1.bak, unless it is as dataeff wrote it."""
    require_replaceable(out, inputs)
    if out.exists() and not out.is_file():  # such as /dev/stdout
        out.write_bytes(content)
        return
    if out.exists() and not is_as_written(out) and out.read_bytes() not in (b"", content):
        names = (out.with_name(f"{out.name}.{number}.bak") for number in itertools.count(1))
        backup = shutil.copy2(out, next(name for name in names if not name.exists()))
        notices.warning("%s may hold work of yours, so it is kept as %s.", out, backup)
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out.resolve(), content)
    with suppress(OSError):  # without its receipt, the file only gets a needless backup
        receipt = _receipt(content)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def is_as_written(path: Path) -> bool:
    """Return whether a command wrote exactly this file, by the receipt that it left in the cache."""
    return _receipt(path.read_bytes()).exists()


def _receipt(content: bytes) -> Path:
    return cache_folder() / "written" / hashlib.sha256(content).hexdigest()
