"""A TinyDB storage that replaces its file atomically and writes one record to a line."""

import os
import shutil
from pathlib import Path
from typing import Any

import orjson
from tinydb.storages import Storage

from dataeff_core.base.errors import InputError

FORMAT_VERSION = 1
Tables = dict[str, dict[str, Any]]


class AtomicStorage(Storage):
    """The caller holds the registry's lock while it writes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Tables | None:
        try:
            text = self._path.read_text(encoding="utf-8-sig")
            tables = orjson.loads(text) if text.strip() else {}
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read the registry {self._path}: {error.strerror}.") from None
        except ValueError as error:
            raise damaged(self._path, f"it is not valid UTF-8 JSON ({error})") from None
        if tables == {}:
            return None
        match tables:
            case {"meta": {"1": {"format": int(version)}}} if version > FORMAT_VERSION:
                raise InputError(
                    f"The registry {self._path} has the newer format {version}; this dataeff reads format "
                    f"{FORMAT_VERSION}. Upgrade dataeff. The file is untouched."
                )
            case {"meta": {"1": {"format": 1}}, "trials": dict()} if all(
                isinstance(table, dict) for table in tables.values()
            ):
                return dict(tables)
        raise damaged(self._path, "it lacks the tables 'meta', with a format version, and 'trials'")

    def write(self, data: Tables) -> None:
        temporary = self._path.with_name(self._path.name + ".tmp")
        tables = {"meta": {"1": {"format": FORMAT_VERSION}}, "trials": {}} | data
        try:
            with temporary.open("wb") as file:
                file.write(b"{\n" + b",\n".join(_table(*named) for named in tables.items()) + b"\n}\n")
                file.flush()
                os.fsync(file.fileno())
            if self._path.exists():
                shutil.copymode(self._path, temporary)
            temporary.replace(self._path)
        finally:
            temporary.unlink(missing_ok=True)
        sync_folder(self._path.parent)


def _table(name: str, documents: dict[str, Any]) -> bytes:
    lines = (orjson.dumps(key) + b": " + orjson.dumps(document) for key, document in documents.items())
    return orjson.dumps(name) + b": {\n" + b",\n".join(lines) + b"\n}"


def sync_folder(folder: Path) -> None:
    """A new or renamed file survives a power cut only once its folder is on disk."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def damaged(path: Path, why: str) -> InputError:
    return InputError(
        f"{path} is damaged or is not a dataeff registry: {why}. The file is untouched; "
        "repair or restore it, or choose another with --registry."
    )
