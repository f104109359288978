"""EuroSAT's colour tiles, from either of the publisher's archives, zipped or unpacked."""

import io
import zipfile
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np

from dataeff_core import Array, Data, DataInfo, Samples
from dataeff_core.data import RemoteFile, Source, fingerprint

_LAND_COVERS = {
    "AnnualCrop": "annual crop land",
    "Forest": "a forest",
    "HerbaceousVegetation": "brushland or shrubland",
    "Highway": "a highway or road",
    "Industrial": "industrial or commercial buildings",
    "Pasture": "pasture land",
    "PermanentCrop": "permanent crop land",
    "Residential": "residential buildings or homes",
    "River": "a river",
    "SeaLake": "a lake or the sea",
}
_CLASSES = tuple(_LAND_COVERS)
_DESCRIPTIONS = {name: f"a centered satellite photo of {cover}." for name, cover in _LAND_COVERS.items()}
_SIDE = 64
_POOL_PER_CLASS, _TEST_PER_CLASS = 250, 150
# The classes take turns, so that the first N images are a balanced set.
_TILES = tuple(
    f"{name}/{name}_{number + 1}.jpg"
    for number in range(_POOL_PER_CLASS + _TEST_PER_CLASS)
    for name in _CLASSES
)


def _read_tiles(path: Path) -> list[bytes]:
    if path.is_dir():
        return [(path / tile).read_bytes() for tile in _TILES]
    with zipfile.ZipFile(path) as archive:
        # The top folder differs between the two archives.
        members = {"/".join(name.split("/")[-2:]): name for name in archive.namelist()}
        if absent := [tile for tile in _TILES if tile not in members]:
            raise ValueError(f"it lacks {len(absent):,} of the images that are used, such as {absent[0]}")
        return [archive.read(members[tile]) for tile in _TILES]


def _pixels(tile: str, jpeg: bytes) -> Array:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            if image.size == (_SIDE, _SIDE):
                return np.asarray(image.convert("RGB")).transpose(2, 0, 1)
    except (OSError, Image.DecompressionBombError):
        pass
    raise ValueError(f"{tile} is not a whole JPEG of {_SIDE}×{_SIDE} pixels")


def _decode(_: RemoteFile, path: Path) -> dict[str, Array]:
    jpegs = _read_tiles(path)
    return {
        "images": np.array([_pixels(tile, jpeg) for tile, jpeg in zip(_TILES, jpegs, strict=True)]),
        # Decoders differ in the last bit, so the files identify the data, and not the pixels.
        "jpeg_digest": np.array([fingerprint(*(np.frombuffer(jpeg, np.uint8) for jpeg in jpegs))]),
    }


_ARCHIVE = RemoteFile(
    "EuroSAT_RGB.zip",
    "f46e308c4d50d4bf32fedad2d3d62f3b",
    ("https://zenodo.org/records/7711810/files/",),
    unpacked=("EuroSAT.zip", "EuroSAT_RGB", "2750"),
    members=_TILES,
)
EUROSAT = Source("eurosat", (_ARCHIVE,), _decode)


@attrs.frozen
class EuroSat:
    """EuroSAT: 2,500 + 1,500 satellite tiles, 64×64 (Helber, Bischke, Dengel and Borth, 2019).

    There is no official split. Each class's images 1 to 250 are the pool, and 251 to 400 the test set.
    """

    recorded_package: ClassVar[str] = "dataeff_domains"
    sources: ClassVar[tuple[Source, ...]] = (EUROSAT,)

    def describe(self) -> DataInfo | None:
        if not EUROSAT.missing():
            return None
        return DataInfo(
            fingerprint=None,
            shape=(3, _SIDE, _SIDE),
            classes=_CLASSES,
            train_counts=(_POOL_PER_CLASS,) * len(_CLASSES),
            n_test=_TEST_PER_CLASS * len(_CLASSES),
        )

    def load(self) -> Data:
        raw, cut = EUROSAT.arrays(), _POOL_PER_CLASS * len(_CLASSES)
        images, labels = raw["images"], np.arange(len(_TILES)) % len(_CLASSES)
        train, test = Samples(images[:cut], labels[:cut]), Samples(images[cut:], labels[cut:])
        return Data(_CLASSES, train, test, fingerprint=str(raw["jpeg_digest"][0]), descriptions=_DESCRIPTIONS)
