"""Moves cached features between machines, as a zip of shards. Nothing in it is trusted or unpickled."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dataeff_core import InputError
from dataeff_core.base import replace_file
from dataeff_core.frozen import FeatureCache, shard_name
from dataeff_core.store import write_output

_INDEX = "dataeff-features.json"
_LARGEST_SHARD = 2**30


def export_features(keys: Mapping[str, str], out: Path) -> int:
    """Write the features of encoders, given as their text and their key. Return the number of items."""
    caches = {text: cache for text, key in keys.items() if (cache := FeatureCache.of(key)).count()}
    if not caches:
        raise InputError(f"No features of {', '.join(keys)} are cached here. Run something with it first.")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(_INDEX, json.dumps({text: cache.folder.name for text, cache in caches.items()}))
        for folder in {cache.folder for cache in caches.values()}:
            for shard in sorted(folder.glob("*.npz")):
                archive.write(shard, f"{folder.name}/{shard.name}")
    write_output(out, content.getvalue())
    return sum(cache.count() for cache in set(caches.values()))


def import_features(path: Path) -> tuple[dict[str, str], int]:
    """Check a whole file, then add its shards to the cache. Return its encoders, and its number of items."""
    try:
        with zipfile.ZipFile(path) as archive:
            if max(member.file_size for member in archive.infolist()) > _LARGEST_SHARD:
                raise ValueError(f"a part of it is larger than the limit of {_LARGEST_SHARD:,} bytes")
            keys = {str(text): str(key) for text, key in dict(json.loads(archive.read(_INDEX))).items()}
            names = [name for name in archive.namelist() if name != _INDEX]
            count = sum(_checked(name, archive.read(name)) for name in names)
            for name in names:
                (folder := FeatureCache.of(name[:16]).folder).mkdir(parents=True, exist_ok=True)
                replace_file(folder / name[17:], archive.read(name))
    except (ValueError, TypeError, KeyError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is damaged or is not from `dataeff data export`: {error}. Nothing was added."
        ) from None
    return keys, count


def _checked(name: str, content: bytes) -> int:
    """Return the number of items in a shard."""
    if not re.fullmatch("[0-9a-f]{16}/" + re.escape(shard_name(content)), name):
        raise ValueError(f"{name!r} does not have the content that its name says")
    if any(member.compress_type for member in zipfile.ZipFile(io.BytesIO(content)).infolist()):
        raise ValueError(f"{name} is compressed")
    shard = dict(np.load(io.BytesIO(content), allow_pickle=False))
    keys, features, seconds = shard["keys"], shard["features"], float(shard["seconds"])
    fits = keys.dtype == np.uint8 and features.ndim == 2 and keys.shape == (len(features), 16)
    if not (fits and features.dtype.kind in "fi" and np.isfinite(features).all() and 0 <= seconds < 1e6):
        raise ValueError(f"{name} does not hold finite features with their keys")
    return len(keys)
