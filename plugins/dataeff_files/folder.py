"""A folder of images, with one sub-folder for each class."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import ClassVar

import attrs
import numpy as np
from attrs.validators import ge, le

from dataeff_core import Array, Data, InputError, Samples
from dataeff_core.data import (
    MAX_IMAGE_SIDE,
    cached_arrays,
    file_stamp,
    fingerprint,
    notices,
    require_array_fits,
)
from dataeff_files.layout import Found, find_images
from dataeff_files.pictures import read_picture
from dataeff_files.splits import assemble

_LUMA = np.array([299, 587, 114], np.uint32)


def _check_pattern(_: object, __: object, pattern: str | None) -> None:
    try:
        re.compile(pattern or "")
    except re.error as error:
        raise ValueError(f"groups must be a regular expression, such as '^(.*?)_': {error}") from None


@attrs.frozen
class Folder:
    """Your own images: one sub-folder per class, with or without train/ and test/ above them.

    `grey=None` keeps colour if any image has some. `groups` is a regular expression whose first bracket, or
    whole match, in a file's name is that image's group.
    """

    sources: ClassVar[tuple[()]] = ()

    path: Path
    size: int = attrs.field(default=32, validator=[ge(1), le(MAX_IMAGE_SIDE)])
    grey: bool | None = None
    invert: bool = False
    groups: str | None = attrs.field(default=None, validator=_check_pattern)

    def load(self) -> Data:
        found = find_images(self.path)
        require_array_fits(f"The images of {self.path}", (len(found), 3, self.size, self.size))
        groups = self._groups(found)
        key = [file_stamp(item.path for item in found), self.size, self.grey, self.invert]
        arrays = cached_arrays("folder", key, lambda: self._decode(found))
        classes, labels = np.unique([item.class_name for item in found], return_inverse=True)
        split_names = np.array([item.split for item in found])
        if twins := len(found) - len(np.unique(arrays["digests"])):
            notices.warning(
                "%d files in %s are exact copies of others, which can flatter a score.", twins, self.path
            )
            groups = arrays["digests"] if groups is None else groups  # no split made here parts them
        # Ordered by content, so that renaming a file changes no draw and the classes are mixed.
        order = np.lexsort((*([] if groups is None else [groups]), labels, arrays["digests"], split_names))
        content = [classes, split_names[order], labels[order], arrays["digests"][order]]
        content += [] if groups is None else [groups[order]]
        splits = {}
        for split in dict.fromkeys(split_names.tolist()):
            rows = order[split_names[order] == split]
            splits[split] = Samples(
                arrays["images"][rows], labels[rows], None if groups is None else groups[rows]
            )
        return assemble(classes.tolist(), splits, fingerprint(*content))

    def _groups(self, found: list[Found]) -> Array | None:
        if self.groups is None:
            return None
        groups = []
        first_seen: dict[str, Found] = {}
        for item in found:
            match = re.search(self.groups, item.name)
            if not match or not (group := match[min(1, match.re.groups)]):
                raise InputError(
                    f"The groups pattern {self.groups!r} finds no group in the name of {item.path}."
                )
            if (other := first_seen.setdefault(group, item)).split != item.split:
                raise InputError(
                    f"The group {group!r} is on both sides of a split: {other.path} and {item.path}."
                )
            groups.append(group)
        return np.array(groups)

    def _decode(self, found: list[Found]) -> dict[str, Array]:
        def read(item: Found) -> tuple[Array, str]:
            picture = read_picture(item.path, self.size)
            with item.path.open("rb") as file:
                return picture, hashlib.file_digest(file, "sha256").hexdigest()[:32]

        with ThreadPoolExecutor() as threads:
            pictures, digests = zip(*threads.map(read, found), strict=True)
        if all(np.all(picture == picture[0]) for picture in pictures) if self.grey is None else self.grey:
            pictures = tuple(
                ((np.tensordot(_LUMA, p, 1)[None] + 500) // 1000).astype(np.uint8) for p in pictures
            )
        images = np.stack(pictures)
        return {"images": 255 - images if self.invert else images, "digests": np.array(digests, "S32")}
