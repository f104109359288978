"""The cache on disk. Decoded arrays are built once, then memory-mapped by every worker."""

import functools
import glob
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import platformdirs
from filelock import FileLock

from dataeff_core.base.code import function_digest
from dataeff_core.base.digests import canonical, content_digest, fingerprint, hash_json
from dataeff_core.base.errors import InputError
from dataeff_core.contract.samples import Array

_STATE_IN_STAMP = re.compile("(?<=[0-9a-f]{64})@[0-9a-f]{64}")


def cache_folder() -> Path:
    """Return `DATAEFF_CACHE`, or the platform's folder for caches."""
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
    paths = [Path(os.path.abspath(path)) for path in paths]
    files = [file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    stats = ((str(file), file.stat()) for file in files)
    state = hash_json([(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats])
    return f"{hash_json(os.path.commonpath(paths) if paths else '')}@{state}"


def cached_arrays(
    name: str,
    key: object,
    build: Callable[[], Mapping[str, Array]],
    *,
    code: Callable[..., Any] | None = None,
) -> Arrays:
    """The arrays that `build` gives, kept under a name and a JSON key that covers all data they depend on.

    They are built again when the code of `build` changes, or else that of `code`. A copy made by older code,
    or from an older state of stamped files, is then deleted.
    """
    stem = f"{name}-{fingerprint(_STATE_IN_STAMP.sub('', canonical(key)))}"
    folder = cache_folder() / f"{stem}-{hash_json([key, function_digest(code or build)])[:16]}"
    if arrays := _open(folder):
        return arrays
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f"{stem}.lock"):
            if arrays := _open(folder):  # another process may have built it meanwhile
                return arrays
            built = build()
            for outdated in folder.parent.glob(f"{glob.escape(stem)}-*"):
                shutil.rmtree(outdated, ignore_errors=True)
            return _save(folder, built)
    except OSError as error:
        raise InputError(f"Cannot prepare {name} in {folder.parent} (DATAEFF_CACHE): {error}") from error


def _open(folder: Path) -> Arrays | None:
    """Map cached arrays if their content is whole: a crash can leave a file full of zeros."""
    with suppress(OSError, ValueError, EOFError):
        index = json.loads((folder / "index.json").read_bytes())
        if (arrays := _mapped(folder, index["names"])).fingerprint == index["fingerprint"]:
            return arrays
    return None


def _mapped(folder: Path, names: Iterable[str]) -> Arrays:
    arrays = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in names}
    return Arrays(arrays, fingerprint(*(part for name in sorted(arrays) for part in (name, arrays[name]))))


def _save(folder: Path, built: Mapping[str, Array]) -> Arrays:
    folder.mkdir(exist_ok=True)
    for name, array in built.items():
        np.save(folder / f"{name}.npy", np.asarray(array, order="C"), allow_pickle=False)
    arrays = _mapped(folder, built)
    (folder / "index.json").write_text(json.dumps({"names": list(built), "fingerprint": arrays.fingerprint}))
    return arrays


def stamped_digest(path: Path) -> str:
    """The digest of a file or a folder, which a process reads again only after a change."""
    return _digest_at(path.absolute(), file_stamp([path]))


@functools.lru_cache(maxsize=64)
def _digest_at(path: Path, _stamp: str) -> str:
    return content_digest(path)
