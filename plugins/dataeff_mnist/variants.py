"""MNIST over noise and over photographs (Belharbi et al. 2017, §4.1)."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

from dataeff_cifar.cifar import ALL_BATCHES, cifar_source
from dataeff_core import Array, Data, DataInfo, InputError, Samples
from dataeff_core.data import (
    Arrays,
    Source,
    cached_arrays,
    data_folder,
    file_stamp,
    fingerprint,
    read_npz,
    stream,
)
from dataeff_mnist.mnist import DIGIT_DESCRIPTIONS, DIGITS, MNIST, Mnist

_COPIES = {"train": 2, "validation": 2, "test": 5}
_COUNTS_IN_FIRST_50000 = (4932, 5678, 4968, 5101, 4859, 4506, 4951, 5175, 4842, 4988)

Backgrounds = Callable[[str, np.random.RandomState, tuple[int, ...]], Array]
"""Gives uint8 backgrounds of some shape for one copy of a split."""


@attrs.frozen
class MnistNoise:
    """MNIST over smoothed uniform noise: 100,000 + 20,000 + 50,000 images."""

    title = "MNIST on noise"
    sources: ClassVar[tuple[Source, ...]] = (MNIST,)

    def describe(self) -> DataInfo | None:
        return _describe("noise")

    def load(self) -> Data:
        return _compose("mnist-noise", "noise", _smooth_noise)


@attrs.frozen
class MnistImg:
    """MNIST over grey CIFAR-10 photographs, or over the `train` and `test` pictures of an .npz.

    The photographs come from the first `batches` of CIFAR-10's five training files.
    """

    title = "MNIST on photographs"

    backgrounds: Path | None = None
    batches: int = attrs.field(default=ALL_BATCHES, validator=[ge(1), le(ALL_BATCHES)])

    def __attrs_post_init__(self) -> None:
        if self.backgrounds and self.batches != ALL_BATCHES:
            raise ValueError("batches counts CIFAR-10's files, which backgrounds replaces. Give one of them.")

    @property
    def sources(self) -> tuple[Source, ...]:
        return (MNIST,) if self.backgrounds else (MNIST, cifar_source(self.batches))

    def describe(self) -> DataInfo | None:
        unknown = not self.backgrounds and cifar_source(self.batches).missing()
        return _describe(None if unknown else self._pictures().fingerprint)

    def load(self) -> Data:
        pictures = self._pictures()
        cut = len(pictures["train"]) * 4 // 5
        pools = {
            "train": pictures["train"][:cut],
            "validation": pictures["train"][cut:],
            "test": pictures["test"],
        }

        def pick(split: str, random: np.random.RandomState, shape: tuple[int, ...]) -> Array:
            return pools[split][random.randint(len(pools[split]), size=shape[0], dtype=np.int64)]

        return _compose("mnist-img", pictures.fingerprint, pick)

    def _pictures(self) -> Arrays:
        if self.backgrounds is None:
            cifar = cifar_source(self.batches).arrays()
            splits = {split: cifar[f"{split}_images"].transpose(0, 2, 3, 1) for split in ("train", "test")}
            return cached_arrays("backgrounds", cifar.fingerprint, lambda: _grey_centres(splits, "CIFAR-10"))
        path = self.backgrounds if self.backgrounds.exists() else data_folder() / self.backgrounds
        if not path.is_file():
            raise InputError(f"The backgrounds {self.backgrounds} are neither here nor in {data_folder()}.")
        return cached_arrays(
            "backgrounds",
            file_stamp([path]),
            lambda: _grey_centres(read_npz(path, ("train", "test"))[0], path),
        )


def _grey_centres(splits: dict[str, Array], origin: object) -> dict[str, Array]:
    centres = {}
    for split in ("train", "test"):
        pictures = splits.get(split, np.empty(0))
        if pictures.dtype == np.uint8 and pictures.shape[3:] == (3,):
            pictures = ((pictures.sum(3, dtype=np.uint16) + 1) // 3).astype(np.uint8)
        if (
            pictures.dtype != np.uint8
            or pictures.ndim != 3
            or min(pictures.shape[1:]) < 28
            or len(pictures) < 2
        ):
            raise InputError(
                f"{origin} needs the arrays 'train' and 'test', each of two or more uint8 pictures of at "
                "least 28×28, with shape (N, H, W) or (N, H, W, 3)."
            )
        top, left = ((side - 28) // 2 for side in pictures.shape[1:])
        centres[split] = pictures[:, top : top + 28, left : left + 28]
    return centres


def _smooth_noise(_: str, random: np.random.RandomState, shape: tuple[int, ...]) -> Array:
    count, height, width = shape
    noise = random.randint(256, size=(count, height + 2, width + 2), dtype=np.uint16)
    rows = noise[:, :-2] + noise[:, 1:-1] + noise[:, 2:]
    return np.asarray((rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:] + 4) // 9, np.uint8)


def _describe(backgrounds: str | None) -> DataInfo | None:
    if not MNIST.is_as_published():
        return None
    return DataInfo(
        fingerprint=backgrounds and fingerprint(str(MNIST.fingerprint), backgrounds),
        shape=(1, 28, 28),
        classes=DIGITS,
        train_counts=tuple(2 * count for count in _COUNTS_IN_FIRST_50000),
        n_test=50_000,
        n_validation=20_000,
    )


def _compose(name: str, backgrounds_id: str, backgrounds: Backgrounds) -> Data:
    mnist = Mnist().load()
    digits = mnist.splits()
    digits["train"] = mnist.train.select(slice(len(mnist.train) - len(digits["validation"])))

    def copies(split: str) -> Array:
        ink = digits[split].images[:, 0]
        behind = (backgrounds(split, stream(name, split, copy), ink.shape) for copy in range(_COPIES[split]))
        return np.concatenate([np.where(ink == 0, background, ink) for background in behind])[:, None]

    identity = fingerprint(str(mnist.fingerprint), backgrounds_id)
    images = cached_arrays(name, identity, lambda: {split: copies(split) for split in _COPIES})
    splits = {}
    for split, count in _COPIES.items():
        # A digit's number is its group, which keeps its copies on one side of any split.
        numbers = digits[split].rows + (len(mnist.train) if split == "test" else 0)
        splits[split] = Samples(images[split], np.tile(digits[split].labels, count), np.tile(numbers, count))
    return Data(
        DIGITS,
        splits["train"],
        splits["test"],
        splits["validation"],
        fingerprint=identity,
        descriptions=DIGIT_DESCRIPTIONS,
    )
