"""CIFAR-10, from the binary archive, which needs no pickle."""

import tarfile
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, Samples
from dataeff_core.data import RemoteFile, Source

_FOLDER = "cifar-10-batches-bin"
_BATCHES = {"train": [f"data_batch_{number}.bin" for number in range(1, 6)], "test": ["test_batch.bin"]}
_RECORD_BYTES = 1 + 3 * 32 * 32
_CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")


def _decode(_: RemoteFile, path: Path) -> dict[str, Array]:
    wanted = [name for names in _BATCHES.values() for name in names]
    if path.is_dir():
        batches = {name: (path / name).read_bytes() for name in wanted}
    else:
        with tarfile.open(path) as archive:
            members = ((Path(member.name).name, archive.extractfile(member)) for member in archive)
            batches = {name: stream.read() for name, stream in members if stream and name in wanted}
    if len({len(batches[name]) for name in wanted}) > 1:
        raise ValueError("its batches differ in length")
    arrays: dict[str, Array] = {}
    for split, names in _BATCHES.items():
        records = np.frombuffer(b"".join(batches[name] for name in names), np.uint8).reshape(
            -1, _RECORD_BYTES
        )
        arrays |= {f"{split}_labels": records[:, 0], f"{split}_images": records[:, 1:].reshape(-1, 3, 32, 32)}
    return arrays


_ARCHIVE = RemoteFile(
    "cifar-10-binary.tar.gz",
    "c32a1d4ab5d03f1284b67883e8d87530",
    ("https://www.cs.toronto.edu/~kriz/",),
    unpacked=("cifar-10-binary.tar", _FOLDER),
)
CIFAR10 = Source("cifar10", (_ARCHIVE,), _decode)


@attrs.frozen
class Cifar10:
    """CIFAR-10: 50,000 + 10,000 colour photographs, 32×32 (Krizhevsky, 2009)."""

    sources: ClassVar[tuple[Source, ...]] = (CIFAR10,)

    def describe(self) -> DataInfo | None:
        if not CIFAR10.missing():
            return None
        return DataInfo(
            fingerprint=None, shape=(3, 32, 32), classes=_CLASSES, train_counts=(5000,) * 10, n_test=10_000
        )

    def load(self) -> Data:
        raw = CIFAR10.arrays()
        train, test = (Samples(raw[f"{split}_images"], raw[f"{split}_labels"]) for split in _BATCHES)
        return Data(_CLASSES, train, test, fingerprint=raw.fingerprint)
