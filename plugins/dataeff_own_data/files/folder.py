"""A folder of images, labelled by their sub-folders or by a file."""

import functools
import hashlib
import json
import re
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le, optional

from dataeff_core import Array, Data, InputError
from dataeff_core.data import MAX_IMAGE_SIDE, cached_arrays, file_stamp, notices, require_array_fits
from dataeff_own_data.files.class_list import ClassList, named_classes
from dataeff_own_data.files.folder_labels import folder_groups, folder_labels
from dataeff_own_data.files.label_files import LabelReader, by_name
from dataeff_own_data.files.layout import Found, find_images, images_below
from dataeff_own_data.files.pictures import SUFFIXES, open_picture
from dataeff_own_data.reading import (
    ArrayReader,
    Collection,
    Look,
    Picture,
    PictureReader,
    Reader,
    warn_of_shrinking,
)
from dataeff_own_data.reading.new_items import Items

_NARROW, _USUAL_SIZE = 0.02, 32


def _check_pattern(_: object, __: object, pattern: str | None) -> None:
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise ValueError(f"groups must be a regular expression, such as '^(.*?)_': {error}") from None


def _check_levels(_: object, __: object, levels: tuple[float, ...] | None) -> None:
    if levels is not None and not (len(levels) == 2 and levels[0] < levels[1]):
        raise ValueError("levels must be the values of black and of white, such as [0, 4095]")


@attrs.frozen
class Folder:
    """Your own images: one sub-folder per class, or `labels` in CSV files. The others are unlabelled.

    `file` and `label` name those files' columns. `groups` names another, or is a regular expression whose
    first bracket, or whole match, in a file's name is its group. `grey=None` keeps colour if any image has
    some. `page` counts from 1. `levels` are black and white in images of more than 8 bits.
    `no_label` lists the labels that mean none. `skip_missing` goes on without labels of absent images.
    """

    recorded_package: ClassVar[str] = "dataeff_files"
    revision: ClassVar[int] = 2
    sources: ClassVar[tuple[()]] = ()

    path: Path
    size: int = attrs.field(default=_USUAL_SIZE, validator=[ge(1), le(MAX_IMAGE_SIDE)])
    grey: bool | None = None
    invert: bool = False
    groups: str | None = attrs.field(default=None, validator=_check_pattern)
    labels: tuple[Path, ...] = ()
    file: str = "file"
    label: str = "label"
    encoding: str = "utf-8"
    page: int | None = attrs.field(default=None, validator=optional(ge(1)))
    levels: tuple[float, ...] | None = attrs.field(default=None, validator=_check_levels)
    no_label: tuple[str | int, ...] | None = None
    skip_missing: bool = False
    classes: ClassList = ()
    guesses: Path | None = None

    @staticmethod
    def opens(path: Path) -> bool:
        return path.is_dir() or path.suffix.lower() in SUFFIXES

    @staticmethod
    def read_file(path: Path, reader: Reader) -> Items:
        if not isinstance(reader, ArrayReader | PictureReader):
            raise InputError(f"{path} is a folder or an image, and the training items are no images.")
        if not path.exists():
            raise InputError(f"There is no image or folder {path}.")
        reader = reader.for_pictures()
        root, paths = (path, images_below(path)) if path.is_dir() else (path.parent, [path])
        require_array_fits(f"The images of {path}", (len(paths), 3, *reader.size))
        names = np.array([path.relative_to(root).as_posix() for path in paths])
        return Items(names, reader.look.render(_pictures(paths, reader.size, reader.page)))

    def load(self) -> Data:
        found = find_images(self.path)
        require_array_fits(f"The images of {self.path}", (len(found), 3, self.size, self.size))
        names = [item.item(self.path) for item in found]
        locate = by_name(names if self.labels or self.guesses else [])
        lists = LabelReader(locate, self.file, self.label, self.groups, self.encoding, self.skip_missing)
        files = lists.read_all(path if path.exists() else self.path / path for path in self.labels)
        labels, chosen = folder_labels(self.path, found, files, self.no_label)
        groups = folder_groups(self.groups, found, files, labels)
        key = [
            file_stamp(item.path for item in found),
            self.size,
            self.grey,
            self.invert,
            self.page,
            self.levels,
        ]
        arrays = cached_arrays("folder", key, lambda: self._decode(found))
        look = Look(**json.loads(arrays["look"][0]))
        self._remark_on(look, arrays["images"])
        if self.size == _USUAL_SIZE:
            warn_of_shrinking(str(self.path), arrays["sides"], self.size)
        paths = dict(zip(names, (item.path for item in found), strict=True))
        return Collection(
            where=str(self.path),
            names=np.array(names),
            images=arrays["images"],
            labels=labels,
            splits=np.array([item.split for item in found]),
            keys=arrays["keys"],
            groups=groups,
            chosen=chosen,
            classes=named_classes(self.classes, self.encoding),
            guesses=lists.read_guesses(self.guesses, len(names)),
        ).as_data(
            PictureReader((self.size, self.size), look, self.page),
            self.read_file,
            preview=functools.partial(self._preview, look, paths),
        )

    def _decode(self, found: list[Found]) -> dict[str, Array]:
        pictures = _pictures([item.path for item in found], (self.size, self.size), self.page)
        levels = (self.levels[0], self.levels[1]) if self.levels else None
        look = attrs.evolve(Look.of(pictures, self.grey, levels), invert=self.invert)
        return {
            "images": look.render(pictures),
            "keys": np.array([hashlib.sha256(item.path.read_bytes()).hexdigest()[:32] for item in found]),
            "sides": np.array([picture.side for picture in pictures]),
            "look": np.array([json.dumps(attrs.asdict(look))]),
        }

    def _remark_on(self, look: Look, images: Array) -> None:
        for low, high in () if self.levels else look.levels.values():
            notices.warning("In %s, %.10g is taken as black and %.10g as white.", self.path, low, high)
        sample = images[:: 1 + len(images) // 200]
        if images.dtype != np.uint8 and np.ptp(np.quantile(sample, (0.01, 0.99))) < _NARROW:
            notices.warning("Most pixels are then nearly alike. Set levels=[black, white] to see them.")

    def _preview(self, look: Look, paths: dict[str, Path], names: Sequence[str], side: int) -> Array:
        as_taken = attrs.evolve(look, grey=False, invert=False)
        return as_taken.render(_pictures([paths[name] for name in names], (side, side), self.page))


def _pictures(paths: Sequence[Path], sides: tuple[int, int], page: int | None) -> list[Picture]:
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor() as threads:
        return list(threads.map(lambda path: open_picture(path, sides, page), paths))
