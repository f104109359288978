"""A TinyDB storage that replaces its file atomically and writes one record to a line."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from tinydb.storages import Storage

from dataeff_core.base.errors import InputError
from dataeff_core.base.files import read_file, replace_file

FORMAT_VERSION = 1
Tables = dict[str, dict[str, Any]]


class AtomicStorage(Storage):
    """The caller holds the registry's lock while it writes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Tables | None:
        try:
            text = read_file(self._path).decode("utf-8-sig")
            tables = _parsed(text) if text.strip() else {}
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
        tables = {"meta": {"1": {"format": FORMAT_VERSION}}, "trials": {}} | data
        replace_file(self._path, b"{\n" + b",\n".join(_table(*named) for named in tables.items()) + b"\n}\n")


def _parsed(text: str) -> Any:
    """Keeping both sides of a git conflict can repeat a document's number, and JSON keeps only the last."""
    tables = orjson.loads(text)
    trials = tables.get("trials") if isinstance(tables, dict) else None
    if isinstance(trials, dict) and text.count('"provenance"') > len(trials):
        return json.loads(text, object_pairs_hook=_keeping_repeats)
    return tables


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for place, (key, value) in enumerate(pairs):
        if key == "trials" and isinstance(found.get(key), dict) and isinstance(value, dict):
            found[key] |= {f"{number} {place}": record for number, record in value.items()}
        else:
            found[f"{key} {place}" if key in found and key.isdigit() else key] = value
    return found


def looks_like_registry(path: Path) -> bool:
    """A damaged one, or one of a newer format, counts too."""
    with suppress(OSError):
        if path.is_file():
            return bool(re.search(rb'"(meta|trials)"\s*:\s*\{\s*("\d+"|\})', path.read_bytes()))
    return False


def _table(name: str, documents: dict[str, Any]) -> bytes:
    lines = (orjson.dumps(key) + b": " + orjson.dumps(document) for key, document in documents.items())
    return orjson.dumps(name) + b": {\n" + b",\n".join(lines) + b"\n}"


def damaged(path: Path, why: str) -> InputError:
    return InputError(
        f"{path} is damaged or is not a dataeff registry: {why}. The file is untouched; "
        "repair or restore it, or choose another with --registry."
    )
