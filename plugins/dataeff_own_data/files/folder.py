"""A folder of images, labelled by their sub-folders or by a file."""

import functools
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import ge, le, optional

from dataeff_core import Array, Data, InputError
from dataeff_core.data import MAX_IMAGE_SIDE, cached_arrays, file_stamp, notices, require_array_fits
from dataeff_own_data.files.class_list import ClassList, named_classes
from dataeff_own_data.files.completing import completing
from dataeff_own_data.files.finding_images import ImageFinder
from dataeff_own_data.files.folder_labels import folder_groups, folder_labels
from dataeff_own_data.files.label_columns import LabelNames, require_one_column
from dataeff_own_data.files.label_files import LabelReader
from dataeff_own_data.files.layout import find_images, images_below
from dataeff_own_data.files.pictures import SUFFIXES, open_picture
from dataeff_own_data.reading.collection import Collection
from dataeff_own_data.reading.new_items import Items
from dataeff_own_data.reading.notations import notation_for
from dataeff_own_data.reading.pictures import THUMBNAIL_SIZE, Look, Opener, Original, open_all
from dataeff_own_data.reading.readers import ArrayReader, PictureReader, Reader
from dataeff_own_data.reading.targets import TargetName

_NARROW_RANGE = 0.02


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
    """Your own images: one sub-folder per class, or `labels` in files. The others are unlabelled.

    `file` and `label` name those files' columns. `groups` names another, or is a regular expression whose
    first bracket, or whole match, in a file's name is its group. Without a `size`, each learner gets the one
    that it needs. `grey=None` keeps colour if any image has some. `page` counts from 1. `levels` are black
    and white in images of more than 8 bits. `classes` is a list or a file of them, and `guesses` a file of
    weak labels. `no_label` lists the labels that mean none. `skip_missing` goes on without absent images.
    With `target="number"` or `"tags"`, the labels come from files, and are read as a `table` reads its own.
    """

    recorded_package: ClassVar[str] = "dataeff_files"
    revision: ClassVar[int] = 3
    sources: ClassVar[tuple[()]] = ()

    path: Path
    size: int | None = attrs.field(default=None, validator=optional([ge(1), le(MAX_IMAGE_SIDE)]))
    grey: bool | None = None
    invert: bool = False
    groups: str | None = attrs.field(default=None, validator=_check_pattern)
    labels: tuple[Path, ...] = ()
    file: str = "file"
    label: LabelNames = "label"
    encoding: str = "utf-8"
    page: int | None = attrs.field(default=None, validator=optional(ge(1)))
    levels: tuple[float, ...] | None = attrs.field(default=None, validator=_check_levels)
    no_label: tuple[str | int | float, ...] | None = None
    skip_missing: bool = False
    classes: ClassList = attrs.field(default=(), hash=False)
    guesses: Path | None = None
    target: TargetName = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None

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
        names = np.array([image.relative_to(root).as_posix() for image in paths])
        openers = [_opener(image, reader.page, reader.drafts) for image in paths]
        return Items(names, reader.render(openers, map(_file_key, paths), f"The images of {path}"))

    def load(self) -> Data:
        with completing("folder", self):
            return self._load()

    def _load(self) -> Data:
        classes = named_classes(self.classes, self.encoding)
        notation = notation_for(
            self.target, separator=self.separator, classes=classes, has_guesses=bool(self.guesses)
        )
        require_one_column(self.label, notation)
        images = find_images(self.path)
        paths = [image.path for image in images]
        names = [image.item(self.path) for image in images]
        require_array_fits(f"The images of {self.path}", (len(images), 3, *self._item_size))
        lists = LabelReader(
            find=ImageFinder(names if self.labels or self.guesses else []),
            file=self.file,
            parameter="file",
            notation=notation,
            label=(self.label or "label",),
            no_label=self.no_label,
            decimal=self.decimal,
            groups=self.groups,
            encoding=self.encoding,
            skip_missing=self.skip_missing,
        )
        files = lists.read_all(map(self._located, self.labels))
        labels, chosen, notation = folder_labels(self.path, images, files, notation, self.no_label)
        class_folders = {image.class_name for image in images} - {""}
        groups = folder_groups(self.groups, images, files, labels)

        openers = [_opener(path, self.page, drafts=True) for path in paths]
        key = [file_stamp(paths), self._item_size, self.grey, self.invert, self.page, self.levels]
        arrays = cached_arrays("folder", key, lambda: self._decode(paths, openers))
        look = Look(**json.loads(arrays["look"][0]))
        self._remark_on(look, arrays["images"])
        keys, sides = arrays["keys"].tolist(), arrays["sides"].tolist()
        originals = {name: Original(openers[row], keys[row], sides[row]) for row, name in enumerate(names)}
        collection = Collection(
            where=str(self.path),
            names=np.array(names),
            images=arrays["images"],
            labels=labels,
            splits=np.array([image.split for image in images]),
            keys=arrays["keys"],
            groups=groups,
            chosen=chosen,
            classes=classes,
            guesses=lists.read_guesses(self.guesses and self._located(self.guesses), len(names)),
            notation=notation,
            labels_from="cells" if class_folders.isdisjoint(labels.tolist()) else "folders",
        )
        return collection.as_data(
            PictureReader(self._item_size, look, self.page, drafts=True),
            self.read_file,
            preview=functools.partial(_preview, look, originals),
            originals={} if self.size else originals,
        )

    @property
    def _item_size(self) -> tuple[int, int]:
        return (self.size, self.size) if self.size else THUMBNAIL_SIZE

    def _located(self, path: Path) -> Path:
        """A file of labels may be named as seen from the folder."""
        return path if path.exists() else self.path / path

    def _decode(self, paths: Sequence[Path], openers: Sequence[Opener]) -> dict[str, Array]:
        pictures = open_all(openers, self._item_size)
        levels = (self.levels[0], self.levels[1]) if self.levels else None
        look = attrs.evolve(Look.of(pictures, self.grey, levels), invert=self.invert)
        return {
            "images": look.render(pictures),
            "keys": np.array(list(map(_file_key, paths))),
            "sides": np.array([picture.side for picture in pictures]),
            "look": np.array([json.dumps(attrs.asdict(look))]),
        }

    def _remark_on(self, look: Look, images: Array) -> None:
        if not self.levels:
            for black, white in look.levels.values():
                notices.warning("In %s, %.10g is taken as black and %.10g as white.", self.path, black, white)
        sample = images[:: 1 + len(images) // 200]
        if images.dtype != np.uint8 and np.ptp(np.quantile(sample, (0.01, 0.99))) < _NARROW_RANGE:
            notices.warning("Most pixels are then nearly alike. Set levels=[black, white] to see them.")


def _opener(path: Path, page: int | None, drafts: bool) -> Opener:
    return functools.partial(open_picture, path, page=page, drafts=drafts)


def _file_key(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32]


def _preview(look: Look, originals: Mapping[str, Original], names: Sequence[str], side: int) -> Array:
    as_taken = attrs.evolve(look, grey=False, invert=False)
    return as_taken.render(open_all([originals[name].open for name in names], (side, side)))
