"""CIFAR-10, from the binary archive, which needs no pickle."""

import tarfile
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

from dataeff_core import Array, Data, DataInfo, Samples
from dataeff_core.data import RemoteFile, Source

ALL_BATCHES = 5
_FOLDER = "cifar-10-batches-bin"
_RECORD_BYTES = 1 + 3 * 32 * 32
_CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
_DESCRIPTIONS = {name: f"a photo of an {name}." for name in ("airplane", "automobile")}
"""The other classes get the usual caption, "a photo of a bird."."""
_COUNTS_IN_FIRST_BATCH = (1005, 974, 1032, 1016, 999, 937, 1030, 1001, 1025, 981)


def _decode(file: RemoteFile, path: Path) -> dict[str, Array]:
    wanted = file.members
    if path.is_dir():
        batches = {name: (path / name).read_bytes() for name in wanted}
    else:
        with tarfile.open(path) as archive:
            members = ((Path(member.name).name, archive.extractfile(member)) for member in archive)
            batches = {name: stream.read() for name, stream in members if stream and name in wanted}
    if len({len(batches[name]) for name in wanted}) > 1:
        raise ValueError("its batches differ in length")
    arrays: dict[str, Array] = {}
    for split, names in {"train": wanted[:-1], "test": wanted[-1:]}.items():
        records = np.frombuffer(b"".join(batches[name] for name in names), np.uint8).reshape(
            -1, _RECORD_BYTES
        )
        arrays |= {f"{split}_labels": records[:, 0], f"{split}_images": records[:, 1:].reshape(-1, 3, 32, 32)}
    return arrays


def cifar_source(batches: int) -> Source:
    """The first training files and the test file. An unpacked folder need not hold the others."""
    archive = RemoteFile(
        "cifar-10-binary.tar.gz",
        "c32a1d4ab5d03f1284b67883e8d87530",
        ("https://www.cs.toronto.edu/~kriz/",),
        unpacked=("cifar-10-binary.tar", _FOLDER),
        members=(*(f"data_batch_{number + 1}.bin" for number in range(batches)), "test_batch.bin"),
    )
    return Source("cifar10", (archive,), _decode)


@attrs.frozen
class Cifar10:
    """CIFAR-10: 50,000 + 10,000 colour photographs, 32×32 (Krizhevsky, 2009).

    The pool is the first `batches` of the five training files, of 10,000 images each.
    """

    recorded_package: ClassVar[str] = "dataeff_mnist"
    batches: int = attrs.field(default=ALL_BATCHES, validator=[ge(1), le(ALL_BATCHES)])

    @property
    def sources(self) -> tuple[Source, ...]:
        return (cifar_source(self.batches),)

    def describe(self) -> DataInfo | None:
        if not self.sources[0].missing():
            return None
        # For two to four batches equal shares are an estimate. A run plans again with the data.
        counts = _COUNTS_IN_FIRST_BATCH if self.batches == 1 else (1000 * self.batches,) * 10
        return DataInfo(
            fingerprint=None, shape=(3, 32, 32), classes=_CLASSES, train_counts=counts, n_test=10_000
        )

    def load(self) -> Data:
        raw = self.sources[0].arrays()
        train, test = (Samples(raw[f"{split}_images"], raw[f"{split}_labels"]) for split in ("train", "test"))
        return Data(_CLASSES, train, test, fingerprint=raw.fingerprint, descriptions=_DESCRIPTIONS)
