"""What the cache holds, and how large that is."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dataeff_core.data import cache_folder


def cached_folders() -> dict[str, list[Path]]:
    """The folders that dataeff made in the cache, by what they hold."""
    folders = [path for path in cache_folder().glob("*") if re.fullmatch(".+-[0-9a-f]{16}", path.name)]
    arrays = [path for path in folders if any(path.glob("*.npy"))]
    graphs = [path for path in arrays if path.name.startswith(("pool-", "graph-"))]
    encoded = cache_folder().glob("features/*")
    return {
        "decoded arrays": [path for path in arrays if path not in graphs],
        "features": [
            *graphs,
            *(path for path in encoded if re.fullmatch("(graph-)?[0-9a-f]{16}", path.name)),
        ],
    }


def megabytes(folders: Iterable[Path]) -> float:
    total = 0
    for file in (file for folder in folders for file in folder.iterdir()):
        with suppress(OSError):  # a run may be renaming it
            total += file.stat().st_size
    return total / 1e6
