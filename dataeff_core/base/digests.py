"""Hashes that are the same on every machine."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)


def canonical(value: object) -> str:
    return _CANONICAL.encode(value)


def hash_json(value: object) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def fingerprint(*parts: NDArray[Any] | str) -> str:
    """A short digest of arrays (type, shape and values) and of text, in the order given."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            digest.update(canonical(part).encode())
        else:
            array = np.ascontiguousarray(part, dtype=part.dtype.newbyteorder("<"))
            digest.update(f"{array.dtype.str}{array.shape}".encode())
            digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()[:16]


def content_digest(path: Path) -> str:
    """Digest a file, or the files in a folder."""
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    return fingerprint(*(fingerprint(np.fromfile(file, np.uint8)) for file in files))


def md5_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
