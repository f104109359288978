"""The journal: finished trials, one to a line, on disk until they are folded into the registry."""

import os
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock

from dataeff_core.base.files import read_file, remove_file, replace_file, sync_folder
from dataeff_core.store.record import Record
from dataeff_core.store.storage import require_room_to_parse, unparsed


def append(path: Path, record: Record) -> None:
    """It does not wait for the registry's lock, which another command may hold for long."""
    with _lock(path), path.open("a+b") as file:
        if size := file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # a crash or a full disk tore the last line
                file.truncate(path.read_bytes().rfind(b"\n") + 1)
        file.write(orjson.dumps(record) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    if not size:
        sync_folder(path.parent)


def drop(path: Path, count: int) -> None:
    """Remove the first lines, which are now in the registry. Others may have come since they were read."""
    if path.exists():
        with _lock(path):
            if rest := path.read_bytes().split(b"\n")[count:-1]:
                replace_file(path, b"\n".join(rest) + b"\n")
            else:
                remove_file(path)


def _lock(path: Path) -> FileLock:
    return FileLock(f"{path}.lock")


def read(path: Path) -> list[Any]:
    """The whole lines. What follows the last line end was never acknowledged."""
    try:
        require_room_to_parse(text := read_file(path))
        return [orjson.loads(line) for line in text.split(b"\n")[:-1]]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except ValueError as error:
        raise unparsed(path, "a line is not valid JSON", error) from None
