"""Keeps features, and what heads derive from a pool, on disk. Workers share the work, and none repeats it."""

import functools
import hashlib
import io
import os
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from filelock import FileLock, Timeout

from dataeff_core.base.clock import Time, cpu_time, ledger, note_provenance, report_progress, shared_work
from dataeff_core.base.code import class_digest, package_digest, planned_code, value_digest
from dataeff_core.base.digests import fingerprint
from dataeff_core.base.errors import ContractError, InputError
from dataeff_core.base.local_modules import is_library
from dataeff_core.base.values import map_leaves
from dataeff_core.contract.items import Array, items_digest
from dataeff_core.contract.traits import Traits
from dataeff_core.data.cache import Arrays, cache_folder, cached_arrays, stamped_digest

_BUCKETS = 64
_BATCH = 256
_QUICK_SECONDS = 0.02
_BYTES_IN_MEMORY = 2**27
Compute = Callable[[Array], Array]
"""From the places of some of the keys to their features."""


def once_per_pool(build: Callable[..., Mapping[str, Array]], pool: Array, *settings: Any) -> Arrays:
    """Return the arrays of `build(pool, *settings)`, computed once for all trials and workers.

    They are kept by the content of the pool, the settings and the code of `build`, and are read-only. A row's
    time counts them once.
    """

    def timed_build() -> dict[str, Array]:
        started = ledger.now()
        arrays = build(pool, *settings)
        taken = ledger.now() - started
        return {**arrays, "seconds taken": np.array([taken.own_cpu + taken.shared])}

    with shared_work() as charge:
        function = getattr(build, "func", build)
        key = [
            [getattr(function, name, "") for name in ("__module__", "__qualname__")],
            items_digest(pool),
            # As a plain array, one that is mapped from the cache is digested much faster.
            value_digest(tuple(np.asarray(s) if isinstance(s, np.memmap) else s for s in settings)),
            _closure(build),
        ]
        arrays = cached_arrays("pool", key, timed_build, code=build)
        charge(Time(shared=float(arrays["seconds taken"][0])))
    return Arrays({k: v for k, v in arrays.by_name.items() if k != "seconds taken"}, arrays.fingerprint)


def _closure(build: Any) -> str:
    """Digest the values that a method, a partial or a nested function carries."""
    cells = [cell.cell_contents for cell in getattr(build, "__closure__", None) or ()]
    return value_digest([cells, *(getattr(build, name, None) for name in ("__self__", "args", "keywords"))])


def encoder_key(encoder: Any, *, without: Container[str] = (), variant: str = "") -> str:
    """Return the key of an attrs instance's `FeatureCache`, from its code, its parameters and its weights.

    The parameters in `without` have no part in its features. Each `variant` has a cache of its own.
    """
    cls = type(encoder)
    packages = [base.__module__.partition(".")[0] for base in cls.__mro__[:-1]]
    # FrozenLearner itself computes no feature, so a new dataeff keeps other people's features.
    code = [package_digest(p) for p in packages if p not in ("__main__", "dataeff_core") and is_library(p)]
    name = home = cls.__module__
    if packages[0] == "__main__" or not is_library(packages[0]) or "<locals>" in cls.__qualname__:
        name, digest = planned_code.get(cls) or ("", class_digest(cls))
        home = getattr(sys.modules.get(home), "__file__", "") if home != "__main__" else ""
        code += [name, digest]
    values = [
        (f.name, getattr(encoder, f.name)) for f in attrs.fields(cls) if f.init and f.name not in without
    ]
    if variant:
        values.append(("variant", variant))
    traits = Traits.of(encoder, "learner")
    weights, content = traits.weights_digest(True) or "", value_digest(map_leaves(_with_content, values))
    state = fingerprint(cls.__qualname__, *code, str(traits.revision), content, weights)
    return f"{state}@{fingerprint(cls.__qualname__, name, str(home), repr(values))}"


def _with_content(value: Any) -> Any:
    is_place = isinstance(value, Path) or (isinstance(value, str) and os.path.isabs(value))
    if not is_place or not os.path.exists(value) or Path.cwd().is_relative_to(Path(value).resolve()):
        return value
    return str(value) if Path(value).suffix == ".log" else stamped_digest(Path(value))


def shard_name(content: bytes) -> str:
    """Return the name of the cache's file that has this content."""
    return f"{hashlib.sha256(content).hexdigest()[:32]}.npz"


@attrs.define(eq=False)
class FeatureCache:
    """A folder of shards, each written whole, never changed, and named by the digest of its content.

    Keys fall into buckets, and whoever holds a bucket's lock computes what it lacks. The system frees the
    locks of a killed worker.
    """

    folder: Path
    encoder: str = ""
    """Names the encoder apart from its code and weights. The folders of its earlier states are deleted."""
    _places: dict[bytes, tuple[str, int]] = attrs.field(factory=dict, init=False)
    """Each key's shard, and its row there."""
    _shards: dict[str, tuple[float, int]] = attrs.field(factory=dict, init=False)
    """The seconds that each shard took for an item, and its number of items."""
    _precisions: dict[str, str] = attrs.field(factory=dict, init=False)
    """The precision that the encoder noted while it computed each shard."""
    _in_memory: dict[str, Array] = attrs.field(factory=dict, init=False)
    _opened_by: str | None = attrs.field(default=None, init=False)

    @staticmethod
    def of(key: str) -> "FeatureCache":
        state, _, encoder = key.partition("@")
        return _cache_in(cache_folder() / "features" / state, encoder)

    def get(self, keys: Sequence[bytes], compute: Compute) -> Array:
        """Return the features of these keys, computing those that are missing."""
        with shared_work() as charge:
            for _ in range(3):  # a shard may turn out to be damaged, or have been cleared
                self._fill(keys, compute)
                if (features := self._read(keys)) is not None:
                    charge(self._cost(keys))
                    self._note_precision(keys)
                    return features
        raise InputError(f"What is written to {self.folder} (DATAEFF_CACHE) cannot be read back.")

    def missing(self, keys: Sequence[bytes]) -> dict[bytes, int]:
        """Return the keys that have no features yet, each with its place."""
        present = {name for name in _names_in(self.folder) if name.endswith(".npz")}
        if self._shards.keys() - present:
            self._places, self._shards, self._in_memory = {}, {}, {}
        for name in sorted(present - self._shards.keys()):
            if shard := self._load(name):
                self._places |= {key.tobytes(): (name, row) for row, key in enumerate(shard["keys"])}
                self._shards[name] = float(shard["seconds"]), len(shard["keys"])
                self._precisions[name] = str(shard.get("precision", ""))
        return {key: place for place, key in enumerate(keys) if key not in self._places}

    def count(self) -> int:
        """Return the number of items that have features."""
        self.missing([])
        return len(self._places)

    def seconds_per_item(self) -> float:
        """Return the median, since a worker's first shard also paid for loading the encoder."""
        seconds, counts = np.array(sorted([(0, 0), *self._shards.values()])).T
        return float(seconds[np.searchsorted(counts.cumsum(), counts.sum() / 2)])

    def _note_precision(self, keys: Sequence[bytes]) -> None:
        """Let the trial's record say in what precision its features were computed, whenever that was."""
        precisions = {self._precisions[self._places[key][0]] for key in keys}
        precisions.update(ledger.provenance.get("precision", "").split(", "))
        if precisions - {""}:
            note_provenance("precision", ", ".join(sorted(precisions - {""})))

    def _cost(self, keys: Sequence[bytes]) -> Time:
        """Return the time of encoding these items, less those that the trial has met before."""
        new = set(keys) - ledger.encoded[self.folder]
        ledger.encoded[self.folder] |= new
        seconds = len(new) * self.seconds_per_item() if new else 0.0
        return Time(shared=seconds, encoding=seconds)

    def _fill(self, keys: Sequence[bytes], compute: Compute) -> None:
        self._open()
        total = len(missing := self.missing(keys))
        while missing:
            self.folder.mkdir(parents=True, exist_ok=True)
            with ExitStack() as locks:
                locks.callback(report_progress, "", 0, 0)
                report_progress("items encoded", total - len(missing), total)
                claimed = self._claim(missing, locks)
                wanted = [(key, claimed[key]) for key in self.missing(list(claimed))]
                for start in range(0, len(wanted), _BATCH):
                    self._write(dict(wanted[start : start + _BATCH]), compute)
            missing = {key: missing[key] for key in self.missing(list(missing))}

    def _open(self) -> None:
        """Delete the features of the encoder's earlier states, and under --force also its own."""
        if self._opened_by == ledger.forced_by:
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        if self.encoder:
            for mark in list(self.folder.parent.glob(f"*/{self.encoder}.encoder")):
                if mark.parent != self.folder:
                    shutil.rmtree(mark.parent, ignore_errors=True)
            (self.folder / f"{self.encoder}.encoder").touch()
        if ledger.forced_by:
            with FileLock(self.folder / "forced.lock"):
                if not (mark := self.folder / f"{ledger.forced_by}.forced").exists():
                    for shard in self.folder.glob("*.npz"):
                        shard.unlink(missing_ok=True)
                    mark.touch()
        self._opened_by = ledger.forced_by

    def _claim(self, missing: Mapping[bytes, int], locks: ExitStack) -> dict[bytes, int]:
        """Lock free buckets, enough for a batch. If others hold them all, wait a little and take none."""
        buckets: dict[int, dict[bytes, int]] = defaultdict(dict)
        for key, place in missing.items():
            buckets[key[0] % _BUCKETS][key] = place
        # A slow encoder takes fewer, so that the workers finish together.
        enough = _BATCH if 0 < self.seconds_per_item() < _QUICK_SECONDS else _BATCH // 4
        claimed: dict[bytes, int] = {}
        for bucket, members in buckets.items():
            if len(claimed) >= enough or (claimed and len(claimed) + len(members) > _BATCH):
                break
            with suppress(Timeout):
                locks.enter_context(FileLock(self.folder / f"{bucket}.lock", timeout=0))
                claimed |= members
        time.sleep(0 if claimed else 0.05)
        return claimed

    def _write(self, wanted: Mapping[bytes, int], compute: Compute) -> None:
        noted_before = ledger.provenance.pop("precision", "")
        started = cpu_time()
        features = compute(np.array(list(wanted.values())))
        seconds = (cpu_time() - started) / len(wanted)
        keys = np.frombuffer(b"".join(wanted), np.uint8).reshape(len(wanted), -1)
        precision = ledger.provenance.pop("precision", "")
        if noted_before:
            note_provenance("precision", noted_before)
        content = io.BytesIO()
        np.savez(content, keys=keys, features=features, seconds=seconds, precision=precision)
        # Named by a bucket whose lock is held, so that what a killed worker leaves is overwritten.
        temporary = self.folder / f"{keys[0, 0] % _BUCKETS}.part"
        self.folder.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(content.getvalue())
        temporary.replace(self.folder / shard_name(content.getvalue()))

    def _read(self, keys: Sequence[bytes]) -> Array | None:
        wanted: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for place, key in enumerate(keys):
            name, row = self._places.get(key, ("gone", 0))
            wanted[name].append((place, row))
        features = np.empty((0, 0), np.float32)
        for name, pairs in wanted.items():
            stored = self._in_memory[name] if name in self._in_memory else self._load(name).get("features")
            if stored is None:
                return None
            if not features.size:
                features = np.empty((len(keys), stored.shape[1]), stored.dtype)
            if stored.shape[1] != features.shape[1]:
                raise ContractError("encode() gave vectors of different lengths.")
            places, rows = np.array(pairs).T
            features[places] = stored[rows]
        return features

    def _load(self, name: str) -> dict[str, Array]:
        """Return a shard's arrays. One that is damaged is deleted, and gives none."""
        try:
            content = (self.folder / name).read_bytes()
        except FileNotFoundError:
            return {}
        if shard_name(content) != name:
            (self.folder / name).unlink(missing_ok=True)
            return {}
        shard = dict(np.load(io.BytesIO(content)))
        if sum(features.nbytes for features in self._in_memory.values()) < _BYTES_IN_MEMORY:
            self._in_memory[name] = shard["features"]
        return shard


def _names_in(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []


_cache_in = functools.lru_cache(maxsize=6)(FeatureCache)
