"""Features on disk, by the content of their image. Workers share the encoding, and none repeats another's."""

import functools
import hashlib
import os
import time
import uuid
import zipfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import attrs
import numpy as np
from filelock import FileLock, Timeout

from dataeff_core.base import activity
from dataeff_core.base.clock import shared_work
from dataeff_core.base.errors import ContractError, InputError
from dataeff_core.contract.samples import Array
from dataeff_core.data.cache import cache_folder

_BUCKETS = 64
_BATCH = 256
Compute = Callable[[Array], Array]
"""From the places of some of the keys to their features."""


def image_keys(images: Array) -> list[bytes]:
    """Each image's key in a `FeatureCache`, from its content."""
    kind = f"{images.dtype}{images.shape[1:]}".encode()
    return [hashlib.sha256(kind + image.tobytes()).digest()[:16] for image in images]


@attrs.define(eq=False)
class FeatureCache:
    """A folder of shards, each written whole and never changed. The zip format checks their content.

    Keys fall into buckets, and whoever holds a bucket's lock computes what it lacks. The system frees the
    locks of a killed worker.
    """

    folder: Path
    _places: dict[bytes, tuple[str, int]] = attrs.field(factory=dict, init=False)
    """Each key's shard, and its row there."""
    _shards: dict[str, tuple[float, int]] = attrs.field(factory=dict, init=False)
    """The seconds that each shard took for an image, and its number of images."""

    @staticmethod
    def of(key: str) -> "FeatureCache":
        return _cache_in(cache_folder() / "features" / key)

    def get(self, keys: Sequence[bytes], compute: Compute) -> Array:
        with shared_work() as charge:
            for _ in range(3):  # a shard may turn out to be damaged, or have been cleared
                seconds = self._fill(keys, compute)
                if (features := self._read(keys)) is not None:
                    charge(seconds)
                    return features
        raise InputError(f"What is written to {self.folder} (DATAEFF_CACHE) cannot be read back.")

    def ensure(self, keys: Sequence[bytes], compute: Compute) -> None:
        """Compute what is missing, and read nothing."""
        with shared_work() as charge:
            charge(self._fill(keys, compute))

    def _fill(self, keys: Sequence[bytes], compute: Compute) -> float:
        self.folder.mkdir(parents=True, exist_ok=True)
        missing = self._lacking({key: place for place, key in enumerate(keys)})
        total = len(missing)
        try:
            while missing:
                activity.report("items encoded", total - len(missing), total)
                with ExitStack() as locks:
                    claimed = list(self._lacking(self._claim(missing, locks)).items())
                    for start in range(0, len(claimed), _BATCH):
                        self._write(dict(claimed[start : start + _BATCH]), compute)
                missing = self._lacking(missing)
        finally:
            activity.report("", 0, 0)
        # The median, since a worker's first shard also paid for loading the encoder.
        seconds, counts = np.array([(0, 0), *self._shards.values()]).T
        return len(keys) * float(np.median(np.repeat(seconds, counts.astype(int))))

    def _claim(self, missing: Mapping[bytes, int], locks: ExitStack) -> dict[bytes, int]:
        """Free buckets, enough for a batch. If others hold them all, nothing after a short wait."""
        buckets: dict[int, dict[bytes, int]] = defaultdict(dict)
        for key, place in missing.items():
            buckets[key[0] % _BUCKETS][key] = place
        claimed: dict[bytes, int] = {}
        for bucket, members in buckets.items():
            if len(claimed) >= _BATCH // 4:
                break
            with suppress(Timeout):
                locks.enter_context(FileLock(self.folder / f"{bucket}.lock", timeout=0))
                claimed |= members
        time.sleep(0 if claimed else 0.05)
        return claimed

    def _lacking(self, wanted: Mapping[bytes, int]) -> dict[bytes, int]:
        present = {name for name in os.listdir(self.folder) if name.endswith(".npz")}
        if self._shards.keys() - present:
            self._places, self._shards = {}, {}
        for name in sorted(present - self._shards.keys()):
            if loaded := self._load(name, "keys", "seconds"):
                self._places |= {key.tobytes(): (name, row) for row, key in enumerate(loaded[0])}
                self._shards[name] = float(loaded[1]), len(loaded[0])
        return {key: place for key, place in wanted.items() if key not in self._places}

    def _write(self, wanted: Mapping[bytes, int], compute: Compute) -> None:
        started = time.perf_counter()
        features = compute(np.array(list(wanted.values())))
        seconds = (time.perf_counter() - started) / len(wanted)
        keys = np.frombuffer(b"".join(wanted), np.uint8).reshape(len(wanted), -1)
        # Named by a bucket whose lock is held, so that what a killed worker leaves is overwritten.
        temporary = self.folder / f"{keys[0, 0] % _BUCKETS}.part"
        with temporary.open("wb") as file:
            np.savez(file, keys=keys, features=features, seconds=seconds)
        temporary.replace(self.folder / f"{uuid.uuid4().hex}.npz")

    def _read(self, keys: Sequence[bytes]) -> Array | None:
        wanted: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for place, key in enumerate(keys):
            name, row = self._places.get(key, ("gone", 0))
            wanted[name].append((place, row))
        features, whole = np.empty((0, 0), np.float32), True
        for name, pairs in wanted.items():
            if not (loaded := self._load(name, "features")):
                whole = False
                continue
            if not features.size:
                features = np.empty((len(keys), loaded[0].shape[1]), loaded[0].dtype)
            if loaded[0].shape[1] != features.shape[1]:
                raise ContractError("encode() gave vectors of different lengths for images of one shape.")
            places, rows = np.array(pairs).T
            features[places] = loaded[0][rows]
        return features if whole else None

    def _load(self, name: str, *members: str) -> list[Array]:
        """Nothing where the shard is damaged, which is then deleted."""
        try:
            with (self.folder / name).open("rb") as file, np.load(file) as shard:
                return [shard[member] for member in members]
        except (FileNotFoundError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
            (self.folder / name).unlink(missing_ok=True)
            return []


_cache_in = functools.lru_cache(maxsize=8)(FeatureCache)
