"""The 2-D, single-label sets of MedMNIST."""

from functools import partial
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, Samples
from dataeff_core.data import RemoteFile, Source, fingerprint, read_npz
from dataeff_medmnist.listings import LISTINGS, UNSUITABLE, Listing, descriptions

_SPLITS = ("train", "val", "test")
_SIDE = 28


def _short_name(name: str) -> str:
    """The publisher writes "PneumoniaMNIST" and "pneumoniamnist"; all spellings give the same trials."""
    short = name.lower().replace("mnist", "")
    if short not in LISTINGS:
        problem = UNSUITABLE.get(short, "is not a set of MedMNIST")
        raise ValueError(f"{name!r} {problem}. Choose a 2-D, single-label set: {', '.join(LISTINGS)}.")
    return short


def _decode(listing: Listing, _: RemoteFile, path: Path) -> dict[str, Array]:
    wanted = [f"{split}_{part}" for split in _SPLITS for part in ("images", "labels")]
    found = read_npz(path, wanted)[0]
    if absent := [name for name in wanted if name not in found]:
        raise ValueError(f"it lacks {', '.join(absent)}")
    shape = (_SIDE, _SIDE) if listing.channels == 1 else (_SIDE, _SIDE, listing.channels)
    arrays = {}
    for split in _SPLITS:
        images, labels = found[f"{split}_images"], found[f"{split}_labels"]
        if images.dtype != np.uint8 or images.shape[1:] != shape or not len(images):
            raise ValueError(f"{split}_images are not uint8 images of shape {shape}")
        if labels.shape != (len(images), 1) or not np.isin(labels, range(len(listing.classes))).all():
            raise ValueError(f"{split}_labels are not a column of one class number for each image")
        channels_first = images.reshape(-1, _SIDE, _SIDE, listing.channels).transpose(0, 3, 1, 2)
        arrays[f"{split}_images"] = np.ascontiguousarray(channels_first)
        arrays[f"{split}_labels"] = labels[:, 0].astype(np.uint8)
    return arrays


def _without_copies(samples: Samples, *others: Samples) -> Samples:
    taken = {image.tobytes() for other in others for image in other.images}
    keep = np.array([image.tobytes() not in taken for image in samples.images])
    return Samples(samples.images[keep], samples.labels[keep])


@attrs.frozen
class MedMnist:
    """MedMNIST: a 28×28 set of medical images, such as "pneumonia" or "breast" (Yang et al., 2023).

    The splits are the publisher's, and some share images. `disjoint` drops those from training and
    validation.
    """

    recorded_package: ClassVar[str] = "dataeff_domains"
    name: str = attrs.field(converter=_short_name)
    disjoint: bool = False

    @property
    def sources(self) -> tuple[Source, ...]:
        listing = LISTINGS[self.name]
        file = RemoteFile(
            f"{self.name}mnist.npz", listing.md5, ("https://zenodo.org/records/10519652/files/",)
        )
        return (Source("medmnist", (file,), partial(_decode, listing), listing.fingerprint),)

    def describe(self) -> DataInfo | None:
        if not self.sources[0].missing():
            return None
        listing = LISTINGS[self.name]
        (n_train, n_validation, n_test), n_classes = listing.sizes, len(listing.classes)
        # Equal shares refuse no draw that the real counts allow. A run plans again with the data.
        shares = tuple((n_train + label) // n_classes for label in range(n_classes))
        return DataInfo(
            fingerprint=None if self.disjoint else listing.fingerprint,
            shape=(listing.channels, _SIDE, _SIDE),
            classes=listing.classes,
            train_counts=listing.train_counts or shares,
            n_test=n_test,
            n_validation=n_validation,
        )

    def load(self) -> Data:
        raw = self.sources[0].arrays()
        train, validation, test = (Samples(raw[f"{s}_images"], raw[f"{s}_labels"]) for s in _SPLITS)
        identity = raw.fingerprint
        if self.disjoint:
            train, validation = _without_copies(train, validation, test), _without_copies(validation, test)
            identity = fingerprint(identity, "disjoint")
        classes = LISTINGS[self.name].classes
        return Data(
            classes, train, test, validation, fingerprint=identity, descriptions=descriptions(self.name)
        )
