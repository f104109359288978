"""Letter Recognition: a table of measurements on printed capitals."""

import string
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, Samples
from dataeff_core.data import RemoteFile, Source

_CLASSES = tuple(string.ascii_uppercase)
_POOL, _TEST, _COLUMNS = 16_000, 4000, 16
_TRAIN_COUNTS = (
    633, 630, 594, 638, 616, 622, 609, 583, 590, 599, 593, 604, 648,
    617, 614, 635, 615, 597, 587, 645, 645, 628, 613, 628, 641, 576,
)  # fmt: skip


def _decode(_: RemoteFile, path: Path) -> dict[str, Array]:
    rows = np.loadtxt(path, np.int64, delimiter=",", converters={0: _CLASSES.index}, encoding="ascii")
    if rows.shape != (_POOL + _TEST, 1 + _COLUMNS):
        raise ValueError(f"it does not have {_POOL + _TEST:,} rows of a letter and {_COLUMNS} numbers")
    return {"vectors": rows[:, 1:].astype(np.float32), "labels": rows[:, 0]}


_FILE = RemoteFile(
    "letter-recognition.data",
    "6a2d740def5d13ea6096272546f6d41e",
    ("https://archive.ics.uci.edu/ml/machine-learning-databases/letter-recognition/",),
)
LETTER = Source("letter", (_FILE,), _decode, fingerprint="f244f0d428f01b4f")


@attrs.frozen
class Letter:
    """Letter Recognition: 16,000 + 4,000 vectors of 16 measurements on 26 capitals (Slate, 1991)."""

    recorded_package: ClassVar[str] = "dataeff_domains"
    sources: ClassVar[tuple[Source, ...]] = (LETTER,)

    def describe(self) -> DataInfo | None:
        if not LETTER.is_as_published():
            return None
        return DataInfo(
            fingerprint=LETTER.fingerprint,
            shape=(_COLUMNS,),
            classes=_CLASSES,
            train_counts=_TRAIN_COUNTS,
            n_test=_TEST,
        )

    def load(self) -> Data:
        raw = LETTER.arrays()
        train, test = (
            Samples(raw["vectors"][part], raw["labels"][part]) for part in (slice(_POOL), slice(_POOL, None))
        )
        return Data(_CLASSES, train, test, fingerprint=raw.fingerprint)
