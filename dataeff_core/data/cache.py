"""Decoded arrays on disk: built once, then memory-mapped by every worker."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import attrs
import numpy as np
import platformdirs
from filelock import FileLock

from dataeff_core.base.digests import fingerprint, hash_json
from dataeff_core.base.errors import InputError
from dataeff_core.contract.samples import Array


def cache_folder() -> Path:
    return Path(os.environ.get("DATAEFF_CACHE") or platformdirs.user_cache_dir("dataeff")).expanduser()


@attrs.frozen(eq=False)
class Arrays:
    """Read-only arrays by name, and the fingerprint of their content."""

    by_name: Mapping[str, Array]
    fingerprint: str

    def __getitem__(self, name: str) -> Array:
        return self.by_name[name]


def file_stamp(paths: Iterable[Path]) -> str:
    """A cache key that changes when one of these files, or a file in one of these folders, does."""
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    stats = ((os.path.abspath(file), file.stat()) for file in files)
    return hash_json([(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats])


def cached_arrays(name: str, key: object, build: Callable[[], Mapping[str, Array]]) -> Arrays:
    """The arrays that `build` gives, kept under a name and a JSON key that covers all they depend on."""
    folder = cache_folder() / f"{name}-{hash_json(key)[:16]}"
    with suppress(OSError, ValueError, EOFError):
        return _open(folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            with suppress(OSError, ValueError, EOFError):  # another process may have built it meanwhile
                return _open(folder)
            _save(folder, build())
    except OSError as error:
        raise InputError(f"Cannot prepare {name} in {folder.parent} (DATAEFF_CACHE): {error}") from error
    return _open(folder)


def _open(folder: Path) -> Arrays:
    index = json.loads((folder / "index.json").read_bytes())
    arrays = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in index["names"]}
    return Arrays(arrays, index["fingerprint"])


def _save(folder: Path, arrays: Mapping[str, Array]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)
    digest = fingerprint(*(part for name in sorted(arrays) for part in (name, arrays[name])))
    # The index comes last: without it, a half-written folder is not taken for data.
    (folder / "index.json").write_text(json.dumps({"names": list(arrays), "fingerprint": digest}))
