"""Writes that survive a crash, and that wait for other users of a file."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")
_SECONDS_FOR_A_READER = 5
_SECONDS_FOR_A_WRITER = 1


class FileInUse(PermissionError):
    """Windows neither replaces nor deletes a file that a program has open."""


def replace_file(path: Path, content: bytes) -> None:
    """Replace a file atomically. The caller keeps other writers away."""
    temporary = path.with_name(path.name + ".tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        _once_closed(path, lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)
    sync_folder(path.parent)


def remove_file(path: Path) -> None:
    _once_closed(path, path.unlink)


def read_file(path: Path) -> bytes:
    """Read a file, waiting a moment if Windows refuses because it is being replaced."""
    return _patiently(path.read_bytes, _SECONDS_FOR_A_WRITER)


def _once_closed(path: Path, change: Callable[[], object]) -> None:
    try:
        _patiently(change, _SECONDS_FOR_A_READER)
    except PermissionError as error:
        raise FileInUse(error.errno, f"{path.name} is open in another program, or is protected") from error


def _patiently(action: Callable[[], _Result], seconds: float) -> _Result:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def sync_folder(folder: Path) -> None:
    """Write a folder to disk, so that a new or renamed file in it survives a power cut."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
