"""The journal: finished trials, one to a line, on disk until they are folded into the registry."""

import os
from pathlib import Path
from typing import Any

import orjson

from dataeff_core.store.record import Record
from dataeff_core.store.storage import damaged, sync_folder


def append(path: Path, record: Record) -> None:
    """The caller holds the registry's lock."""
    with path.open("a+b") as file:
        if size := file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":  # a crash or a full disk tore the last line
                file.truncate(path.read_bytes().rfind(b"\n") + 1)
        file.write(orjson.dumps(record) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    if not size:
        sync_folder(path.parent)


def read(path: Path) -> list[Any]:
    """The whole lines. What follows the last line end was never acknowledged."""
    try:
        return [orjson.loads(line) for line in path.read_bytes().split(b"\n")[:-1]]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except ValueError as error:
        raise damaged(path, f"a line is not valid JSON ({error})") from None
