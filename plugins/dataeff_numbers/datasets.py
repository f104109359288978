"""Four tables and a set of sentences whose labels are numbers."""

import json
import re
from functools import partial
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, Samples
from dataeff_core.data import RemoteFile, Source, stream

_GITHUB = "https://raw.githubusercontent.com"
_CONCRETE = f"{_GITHUB}/Daniel-RPS/Concrete-Repository-UCI/4a13f04cfa4728053f904162a5294aa77e437853/"
_WINE = f"{_GITHUB}/zygmuntz/wine-quality/5896f43e4ef7f64ac83a8e85a93fcc03293c0347/winequality/"
_ABALONE = f"{_GITHUB}/Mahi-Mai/UCI-Abalone-Data-Project/ded43f63c5116d7c73307ea1f03100e56414bfe2/"
_AIRFOIL = f"{_GITHUB}/zielarz25/AirfoilSelf-NoiseRegression/c4b4b0185982e0b4c23f1837ee4e71e26148b5b0/"
_EMOBANK = f"{_GITHUB}/JULIELab/EmoBank/248ce2a43e165a66d31aeaed83cff9641d6654e0/corpus/"
_TEST_EVERY = 3
_EMOBANK_SPLITS = ("test", "train", "dev")


def _decode_table(
    _: RemoteFile, path: Path, *, separator: str, columns: int, header: bool
) -> dict[str, Array]:
    """Shuffle the rows whose inputs are distinct. The last column is the label, and words become flags."""
    import pandas as pd

    frame = pd.read_csv(path, sep=separator, header=0 if header else None)
    if frame.shape[1] != columns or frame.isna().any(axis=None):
        raise ValueError(f"not all of its rows have {columns} cells")
    frame = frame.drop_duplicates(frame.columns[:-1])
    frame = frame.iloc[stream("table rows").permutation(len(frame))]
    return {
        "vectors": pd.get_dummies(frame.iloc[:, :-1]).to_numpy(np.float32),
        "labels": frame.iloc[:, -1].to_numpy(float),
    }


def _decode_emobank(_: RemoteFile, path: Path) -> dict[str, Array]:
    """Shuffle the distinct sentences of each split. One that repeats stays in the first that has it."""
    import pandas as pd

    frame = pd.read_csv(path, keep_default_na=False)  # one sentence is "None"
    frame = pd.concat([frame[frame["split"] == split] for split in _EMOBANK_SPLITS])
    letters = frame["text"].map(lambda text: re.sub(r"\W+", "", text.casefold()))
    frame = frame[~letters.duplicated()]
    frame = frame.iloc[stream("emobank").permutation(len(frame))]
    if frame["split"].nunique() < len(_EMOBANK_SPLITS):
        raise ValueError("one of its splits has no sentences")
    # As the bytes of their JSON, since a cached array cannot hold strings of any length.
    texts = json.dumps([" ".join(text.split()) for text in frame["text"]])
    return {
        "texts": np.frombuffer(texts.encode(), np.uint8),
        "labels": frame["V"].to_numpy(float),
        "splits": frame["split"].to_numpy(str),
    }


@attrs.frozen
class _PublicNumbers:
    """Items with a number each, from one published file."""

    sources: ClassVar[tuple[Source]]
    quantity: ClassVar[str]
    shape: ClassVar[tuple[int, ...]]
    n_train: ClassVar[int]
    n_test: ClassVar[int]
    n_validation: ClassVar[int] = 0

    def describe(self) -> DataInfo | None:
        if not self.sources[0].is_as_published():
            return None
        return DataInfo(
            fingerprint=self.sources[0].fingerprint,
            shape=self.shape,
            classes=(self.quantity,),
            train_counts=(self.n_train,),
            n_test=self.n_test,
            n_validation=self.n_validation,
            target="number",
        )


@attrs.frozen
class _PublicTable(_PublicNumbers):
    """A table of which every third row, in a fixed shuffled order, is for testing."""

    def load(self) -> Data:
        raw = self.sources[0].arrays()
        is_test = np.arange(len(raw["labels"])) % _TEST_EVERY == _TEST_EVERY - 1
        train, test = (Samples(raw["vectors"][rows], raw["labels"][rows]) for rows in (~is_test, is_test))
        return Data((self.quantity,), train, test, target="number", fingerprint=raw.fingerprint)


@attrs.frozen
class Concrete(_PublicTable):
    """Concrete: 662 + 330 mixes with their age, labelled by compressive strength in MPa (Yeh, 1998)."""

    title = "Concrete"
    quantity = "compressive strength"
    shape, n_train, n_test = (8,), 662, 330
    sources = (
        Source(
            "concrete",
            (RemoteFile("Concrete_Data.csv", "4b6eb3aa1126173942bca1311112845f", (_CONCRETE,)),),
            partial(_decode_table, separator=";", columns=9, header=True),
            fingerprint="f145382ed95c3960",
        ),
    )


@attrs.frozen
class Wine(_PublicTable):
    """Wine Quality: 906 + 453 red wines with 11 measurements, graded by tasters (Cortez et al., 2009)."""

    title = "Wine Quality"
    quantity = "quality"
    shape, n_train, n_test = (11,), 906, 453
    sources = (
        Source(
            "wine-quality",
            (RemoteFile("winequality-red.csv", "2daeecee174368f8a33b82c8cccae3a5", (_WINE,)),),
            partial(_decode_table, separator=";", columns=12, header=True),
            fingerprint="14ce1190630a8b26",
        ),
    )


@attrs.frozen
class Abalone(_PublicTable):
    """Abalone: 2,785 + 1,392 sea snails by sex and size, labelled by their rings (Nash et al., 1994)."""

    title = "Abalone"
    quantity = "rings"
    shape, n_train, n_test = (10,), 2785, 1392
    sources = (
        Source(
            "abalone",
            (RemoteFile("abalone.data", "a769fd0119787cac09158fe08971e480", (_ABALONE,)),),
            partial(_decode_table, separator=",", columns=9, header=False),
            fingerprint="30da037496d467cf",
        ),
    )


@attrs.frozen
class Airfoil(_PublicTable):
    """Airfoil: 1,002 + 501 wind-tunnel tests of a wing, labelled by noise in dB (Brooks et al., 1989)."""

    title = "Airfoil"
    quantity = "sound pressure level"
    shape, n_train, n_test = (5,), 1002, 501
    sources = (
        Source(
            "airfoil",
            (RemoteFile("airfoil_self_noise.dat", "d584010f04e667511c017e8d0d89ac12", (_AIRFOIL,)),),
            partial(_decode_table, separator="\t", columns=6, header=True),
            fingerprint="07f1e8fed456f9e4",
        ),
    )


@attrs.frozen
class EmoBank(_PublicNumbers):
    """EmoBank: 7,867 + 997 sentences, rated from 1 for unpleasant to 5 for pleasant (Buechel and Hahn, 2017).

    The label is the valence, and the splits are the publisher's. Its development split is the validation set.
    """

    title = "EmoBank"
    quantity = "valence"
    shape, n_train, n_test = (), 7867, 997
    n_validation = 963
    sources = (
        Source(
            "emobank",
            (RemoteFile("emobank.csv", "3680a61cd78f8313c83fc5d9bd11befd", (_EMOBANK,)),),
            _decode_emobank,
            fingerprint="b101e6e521a72895",
        ),
    )

    def load(self) -> Data:
        raw = self.sources[0].arrays()
        texts = np.array(json.loads(raw["texts"].tobytes()), object)
        masks = (raw["splits"] == split for split in _EMOBANK_SPLITS)
        test, train, validation = (Samples(texts[rows], raw["labels"][rows]) for rows in masks)
        return Data((self.quantity,), train, test, validation, target="number", fingerprint=raw.fingerprint)
