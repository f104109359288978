"""MNIST, and the two datasets made as drop-in replacements for it."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from dataeff_core import Data, DataInfo, Samples
from dataeff_core.data import Source
from dataeff_mnist.idx import idx_source

DIGITS = tuple("0123456789")
DIGIT_DESCRIPTIONS = {digit: f'a photo of the number: "{digit}".' for digit in DIGITS}

MNIST = idx_source(
    "mnist",
    ("https://ossci-datasets.s3.amazonaws.com/mnist/", "http://yann.lecun.com/exdb/mnist/"),
    (
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "d53e105ee54ea40749a09fcbcd1e9432",
        "9fb629c4189551a2d022fa330f9573f3",
        "ec29112dd5afa0611ce80d1b7f02629c",
    ),
    fingerprint="71a3116369afb0f0",
)
FASHION = idx_source(
    "fashion-mnist",
    ("http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",),
    (
        "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
        "25c81989df183df01b3e8a0aad5dffbe",
        "bef4ecab320f06d8554ea6380940ec79",
        "bb300cfdad3c16e7a12a480ee83cd310",
    ),
    fingerprint="670fc03ac5b8ef51",
)
KMNIST = idx_source(
    "kmnist",
    ("http://codh.rois.ac.jp/kmnist/dataset/kmnist/",),
    (
        "bdb82020997e1d708af4cf47b453dcf7",
        "e144d726b3acfaa3e44228e80efcd344",
        "5c965bf0a639b31b8f53240b1b52f4d7",
        "7320c461ea6c1c855c0b718fb2a4b134",
    ),
    fingerprint=None,
)


class _IdxDataset:
    """60,000 training images, whose last sixth is also the validation set, and 10,000 test images."""

    sources: ClassVar[tuple[Source]]
    classes: ClassVar[tuple[str, ...]]
    descriptions: ClassVar[Mapping[str, str]]
    train_counts: ClassVar[tuple[int, ...]] = (6000,) * 10

    def describe(self) -> DataInfo | None:
        if not self.sources[0].is_as_published():
            return None
        return DataInfo(
            fingerprint=self.sources[0].fingerprint,
            shape=(1, 28, 28),
            classes=self.classes,
            train_counts=self.train_counts,
            n_test=10_000,
            n_validation=10_000,
            validation_in_pool=True,
        )

    def load(self) -> Data:
        raw = self.sources[0].arrays()
        train = Samples(raw["train_images"][:, None], raw["train_labels"])
        test = Samples(raw["test_images"][:, None], raw["test_labels"])
        validation = train.select(slice(len(train) * 5 // 6, None))
        return Data(
            self.classes,
            train,
            test,
            validation,
            validation_in_pool=True,
            fingerprint=raw.fingerprint,
            descriptions=self.descriptions,
        )


@attrs.frozen
class Mnist(_IdxDataset):
    """MNIST: 60,000 + 10,000 handwritten digits (LeCun, Bottou, Bengio and Haffner, 1998)."""

    sources = (MNIST,)
    classes = DIGITS
    descriptions = DIGIT_DESCRIPTIONS
    train_counts = (5923, 6742, 5958, 6131, 5842, 5421, 5918, 6265, 5851, 5949)


@attrs.frozen
class FashionMnist(_IdxDataset):
    """Fashion-MNIST: 60,000 + 10,000 pictures of clothes (Xiao, Rasul and Vollgraf, 2017)."""

    sources = (FASHION,)
    classes = (
        "T-shirt/top",
        "Trouser",
        "Pullover",
        "Dress",
        "Coat",
        "Sandal",
        "Shirt",
        "Sneaker",
        "Bag",
        "Ankle boot",
    )
    descriptions: ClassVar[Mapping[str, str]] = {name: f"a grey product photo: {name}." for name in classes}


@attrs.frozen
class Kmnist(_IdxDataset):
    """KMNIST: 60,000 + 10,000 cursive Japanese characters (Clanuwat et al., 2018)."""

    sources = (KMNIST,)
    classes = ("o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo")
    descriptions: ClassVar[Mapping[str, str]] = {
        name: f'the handwritten hiragana "{name}".' for name in classes
    }
