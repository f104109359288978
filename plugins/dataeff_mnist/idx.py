"""The IDX files in which MNIST and its relatives are published."""

import gzip
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from dataeff_core import Array
from dataeff_core.data import RemoteFile, Source, require_array_fits

_ARRAYS = {
    "train-images-idx3-ubyte.gz": ("train_images", 3),
    "train-labels-idx1-ubyte.gz": ("train_labels", 1),
    "t10k-images-idx3-ubyte.gz": ("test_images", 3),
    "t10k-labels-idx1-ubyte.gz": ("test_labels", 1),
}


def idx_source(name: str, mirrors: tuple[str, ...], md5s: Sequence[str], fingerprint: str | None) -> Source:
    files = (
        # Some unpackers write train-images.idx3-ubyte, the name stored inside the archive.
        RemoteFile(file, md5, mirrors, (file[:-3], file[:-3].replace("-idx", ".idx")))
        for file, md5 in zip(_ARRAYS, md5s, strict=True)
    )
    return Source(name, tuple(files), _decode, fingerprint)


def _decode(file: RemoteFile, path: Path) -> dict[str, Array]:
    name, ndim = _ARRAYS[file.name]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as stream:
        header = stream.read(4 + 4 * ndim)
        if len(header) < 4 + 4 * ndim or header[:4] != bytes([0, 0, 8, ndim]):
            raise ValueError("it does not start with an IDX header")
        shape = np.frombuffer(header[4:], ">u4").tolist()
        require_array_fits(str(path), shape)
        body = stream.read(math.prod(shape) + 1)
    if len(body) != math.prod(shape):
        raise ValueError(f"its header promises {math.prod(shape):,} values, and it holds another number")
    return {name: np.frombuffer(body, np.uint8).reshape(shape)}
