"""Adult, Car and Heart: three small tables of numbers and categories."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, Samples
from dataeff_core.data import RemoteFile, Source, stream

_MIRROR = (
    "https://raw.githubusercontent.com/clinicalml/TabLLM/71f6647c523aa6fd35df94ad76207c4377248c49/datasets/"
)


def _decode(
    _: RemoteFile, path: Path, *, classes: Mapping[str, str], columns: int, header: bool, test_every: int
) -> dict[str, Array]:
    """Encode and shuffle the distinct rows, and mark every `test_every`th of each class for testing.

    The last column is the label. Any other column of words becomes one flag for each of its values.
    """
    import pandas as pd

    frame = pd.read_csv(path, header=0 if header else None, skipinitialspace=True)
    if frame.shape[1] != columns or frame.isna().any(axis=None):
        raise ValueError(f"not all of its rows have {columns} cells")
    frame = frame.drop_duplicates(frame.columns[:-1])
    frame = frame.iloc[stream("table rows").permutation(len(frame))]
    labels = np.array([list(classes).index(str(label)) for label in frame.iloc[:, -1]], np.int64)
    place_in_class = pd.Series(labels).groupby(labels).cumcount().to_numpy()
    return {
        "vectors": pd.get_dummies(frame.iloc[:, :-1]).to_numpy(np.float32),
        "labels": labels,
        "is_test": place_in_class % test_every == test_every - 1,
        "classes": np.array(list(classes.values())),
    }


@attrs.frozen
class _PublicTable:
    """A table from one published file, from which a fixed test set is cut."""

    sources: ClassVar[tuple[Source]]
    classes: ClassVar[Mapping[str, str]]
    """The readable name for each label in the file."""
    width: ClassVar[int]
    train_counts: ClassVar[tuple[int, ...]]
    n_test: ClassVar[int]

    def describe(self) -> DataInfo | None:
        if not self.sources[0].is_as_published():
            return None
        return DataInfo(
            fingerprint=self.sources[0].fingerprint,
            shape=(self.width,),
            classes=tuple(self.classes.values()),
            train_counts=self.train_counts,
            n_test=self.n_test,
        )

    def load(self) -> Data:
        raw = self.sources[0].arrays()
        train, test = (
            Samples(raw["vectors"][rows], raw["labels"][rows]) for rows in (~raw["is_test"], raw["is_test"])
        )
        return Data(raw["classes"], train, test, fingerprint=raw.fingerprint)


@attrs.frozen
class Adult(_PublicTable):
    """Adult: 28,470 + 4,066 census rows, with an income above or below $50,000 (Becker and Kohavi, 1996).

    The rows are the distinct ones of the publisher's training file. A gap is a category of its own.
    """

    classes: ClassVar[Mapping[str, str]] = {"<=50K": "income up to 50K", ">50K": "income over 50K"}
    width, train_counts, n_test = 108, (21611, 6859), 4066
    sources = (
        Source(
            "adult",
            (RemoteFile("adult.data", "5d7c39d7b8804f071cdd1f2a7c460872", (_MIRROR + "income/",)),),
            partial(_decode, classes=classes, columns=15, header=False, test_every=8),
            fingerprint="409eb15fe8ce0822",
        ),
    )


@attrs.frozen
class Car(_PublicTable):
    """Car Evaluation: 1,153 + 575 cars, a full grid of six categories (Bohanec and Rajkovič, 1988)."""

    classes: ClassVar[Mapping[str, str]] = {
        "unacc": "unacceptable",
        "acc": "acceptable",
        "good": "good",
        "vgood": "very good",
    }
    width, train_counts, n_test = 21, (807, 256, 46, 44), 575
    sources = (
        Source(
            "car",
            (RemoteFile("car.data", "a7cc161391b3c8de17f04dc835fbbf68", (_MIRROR + "car/",)),),
            partial(_decode, classes=classes, columns=7, header=False, test_every=3),
            fingerprint="215a25d3275e5bf1",
        ),
    )


@attrs.frozen
class Heart(_PublicTable):
    """Heart: 613 + 305 patients with 11 clinical findings, labelled by heart disease (fedesoriano, 2021)."""

    classes: ClassVar[Mapping[str, str]] = {"0": "no heart disease", "1": "heart disease"}
    width, train_counts, n_test = 20, (274, 339), 305
    sources = (
        Source(
            "heart",
            (RemoteFile("heart.csv", "ab21f2524241ed14b321bcaf40c8b86e", (_MIRROR + "heart/",)),),
            partial(_decode, classes=classes, columns=12, header=True, test_every=3),
            fingerprint="212e4cc1e49f518d",
        ),
    )
