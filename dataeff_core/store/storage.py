"""A TinyDB storage that replaces its file atomically and writes one document to a line."""

import codecs
import io
import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from tinydb.storages import Storage

from dataeff_core.base.errors import InputError
from dataeff_core.base.files import read_file, replace_file
from dataeff_core.store.layout import SHARED_TABLES, table_of

FORMAT_VERSION = 2
Tables = dict[str, dict[str, Any]]
_Sections = list[tuple[str, dict[str, Any]]]
"""The tables as they stand in the file. One comes again where its name or a document's number does."""
_MEMORY_PER_BYTE = 7


class AtomicStorage(Storage):
    """The registry's file. The caller holds the registry's lock while it writes."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Tables | None:
        try:
            sections = _sections(read_file(self._path).removeprefix(codecs.BOM_UTF8))
            tables = _united(sections or [])
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"Cannot read the registry {self._path}: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise unparsed(self._path, "it is not valid UTF-8 JSON", error) from None
        except LookupError as error:
            raise damaged(self._path, str(error)) from None
        if sections == []:
            return None
        match tables:
            case {"meta": {"1": {"format": int(version)}}} if version > FORMAT_VERSION:
                raise InputError(
                    f"The registry {self._path} has the newer format {version}; this dataeff reads formats "
                    f"up to {FORMAT_VERSION}. Upgrade dataeff. The file is untouched."
                )
            case {"meta": {"1": {"format": 1 | 2}}, "trials": _}:
                return tables
        raise damaged(self._path, "it lacks the tables 'meta', with a format version, and 'trials'")

    def write(self, data: Tables) -> None:
        text = io.BytesIO()
        tables = {"meta": {"1": {"format": FORMAT_VERSION}}} | data | {"trials": data.get("trials", {})}
        for place, (name, documents) in enumerate(tables.items()):
            text.write(b"%s\n%s: {" % (b"," if place else b"{", orjson.dumps(name)))
            for line, (key, document) in enumerate(documents.items()):
                text.write(b"%s\n%s: %s" % (b"," if line else b"", orjson.dumps(key), orjson.dumps(document)))
            text.write(b"\n}")
        text.write(b"\n}\n")
        replace_file(self._path, text.getvalue())


class _WithRepeats(dict[str, Any]):
    """A JSON object in which a key occurs twice. It keeps all its pairs."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    return plain if len(plain) == len(pairs) else _WithRepeats(pairs)


def _pairs(value: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    return value.pairs if isinstance(value, _WithRepeats) else value.items()


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text} is not a finite number")
    return number


def _sections(text: bytes) -> _Sections | None:
    """Parse the file. None stands for JSON that is not made of tables."""
    if not text or text.isspace():
        return []
    # Where both sides of a git conflict were kept, a comma is missing between their documents.
    text = re.sub(rb'\}(?=\r?\n")', b"},", text)
    tables = json.loads(
        text.decode(), object_pairs_hook=_as_object, parse_float=_finite, parse_constant=_finite
    )
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for _, table in _pairs(tables)):
        return None
    sections: _Sections = []
    for name, table in _pairs(tables):
        sections.append((name, {}))
        for key, document in _pairs(table):
            if key in sections[-1][1]:
                sections.append((name, {}))
            sections[-1][1][key] = document
    return sections


def _united(sections: _Sections) -> Tables:
    """Gather the tables, and lose nothing of a git conflict of which both sides were kept.

    That can repeat a number. A conflict that spans tables also repeats their names, and leaves the second
    side's first documents in the first side's last table.
    """
    if len(dict(sections)) == len(sections):
        return dict(sections)
    tables: Tables = {name: {} for name, _ in sections}
    for name, documents in sections:
        for key, document in documents.items():
            home = (name in (*SHARED_TABLES, "trials") and table_of(document)) or name
            table = tables.setdefault(home, {})
            while table.setdefault(key, document) is not document and table[key] != document:
                if home in SHARED_TABLES:
                    raise LookupError(f"two different documents of {home!r} have the number {key}")
                key += "0"
    return tables


def looks_like_registry(path: Path) -> bool:
    """Return whether the file is a registry, even a damaged one or one of a newer format."""
    with suppress(OSError):
        if path.is_file():
            return bool(re.search(rb'"(meta|trials)"\s*:\s*\{\s*("\d+"|\})', path.read_bytes()))
    return False


def require_room_to_parse(text: bytes) -> None:
    """Raise MemoryError where orjson would crash for lack of memory. The room is asked for, not touched."""
    bytes(_MEMORY_PER_BYTE * len(text))


def unparsed(path: Path, why: str, error: Exception) -> Exception:
    """Return the error to raise for a parser's. orjson reports a lack of memory as invalid JSON."""
    return MemoryError() if "memory" in str(error) else damaged(path, f"{why} ({error})")


def damaged(path: Path, why: str) -> InputError:
    return InputError(
        f"{path} is damaged or is not a dataeff registry: {why}. The file is untouched; "
        "repair or restore it, or choose another with --registry."
    )
