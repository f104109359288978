"""Images or embeddings in an .npz file, under Keras's or MedMNIST's names."""

import re
from pathlib import Path
from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import gt, optional

from dataeff_core import Array, Data, InputError
from dataeff_core.data import cached_arrays, file_stamp, fingerprint, notices, read_npz
from dataeff_own_data.files.class_list import ClassList, named_classes
from dataeff_own_data.files.label_files import LabelReader, by_key, with_labels
from dataeff_own_data.files.npz_names import ALL_NAMES, array_names, inputs_name
from dataeff_own_data.reading import (
    ArrayReader,
    Collection,
    Levels,
    Reader,
    arranged,
    array_labels,
    content_keys,
    extent,
    inverted,
    scaled,
    usual_levels,
    without_marks,
)
from dataeff_own_data.reading.new_items import Items


@attrs.frozen
class Npz:
    """Your own images or embeddings: x_train, y_train, x_test, y_test, x_unlabelled; or just x and y.

    `channels` says where that axis is, if the shape leaves it open. `maximum` is the value of full
    brightness; by default the data's own range decides. `labels` are files from `dataeff suggest`, filled in.
    `no_label` lists the labels that mean none, such as -1.
    """

    recorded_package: ClassVar[str] = "dataeff_files"
    revision: ClassVar[int] = 2
    sources: ClassVar[tuple[()]] = ()

    path: Path
    channels: Literal["first", "last"] | None = None
    maximum: float | None = attrs.field(default=None, validator=optional(gt(0)))
    invert: bool = False
    labels: tuple[Path, ...] = ()
    no_label: tuple[str | int, ...] | None = None
    skip_missing: bool = False
    classes: ClassList = ()
    guesses: Path | None = None

    @staticmethod
    def opens(path: Path) -> bool:
        return path.suffix.lower() == ".npz"

    @staticmethod
    def read_file(path: Path, reader: Reader) -> Items:
        name = inputs_name(path, read_npz(path, ())[1])
        return reader.read(read_npz(path, [name])[0][name], f"In {path}, {name}")

    def load(self) -> Data:
        if not self.path.is_file():
            raise InputError(f"There is no file {self.path}.")
        key = [file_stamp([self.path]), self.channels, self.maximum, self.invert]
        arrays = cached_arrays("npz", key, self._decode)
        splits, levels = arrays["splits"], (float(arrays["levels"][0]), float(arrays["levels"][1]))
        if self.maximum is None and levels not in ((0, 1), (0, 255)):
            notices.warning("In %s, %.10g is taken as black and %.10g as white.", self.path, *levels)
        names = _names(splits)
        known = without_marks(arrays["labels"], self.no_label, str(self.path)).tolist()
        lists = LabelReader(
            by_key(names if self.labels or self.guesses else ()), skip_missing=self.skip_missing, parameter=""
        )
        labels, chosen = np.array(known), np.zeros(len(known), bool)
        if files := lists.read_all(self.labels):
            labels, chosen = with_labels({str(self.path): known}, known, files, self.no_label)
        if any(isinstance(name, str) for name in names[labels == ""]):
            raise InputError(f"In {self.path}, some labels are missing. Move those items to x_unlabelled.")
        classes = named_classes(self.classes)
        is_numbers = self._has_numbers() and all(
            re.fullmatch(r"(-?\d+)?", c) for c in {*labels.tolist(), *classes}
        )
        return Collection(
            where=str(self.path),
            names=names,
            images=arrays["images"],
            labels=labels,
            splits=np.where(splits == "unlabelled", "train", splits),
            keys=arrays["keys"],
            groups=arrays.by_name.get("groups"),
            chosen=chosen,
            classes=classes,
            guesses=lists.read_guesses(self.guesses, len(names)),
            digest=fingerprint(arrays.fingerprint, labels),
        ).as_data(
            ArrayReader(arrays["images"].shape[1:], self.channels, levels, self.invert),
            self.read_file,
            keep_order=True,
            label_type="int" if is_numbers else "str",
        )

    def _has_numbers(self) -> bool:
        name = array_names(self.path, read_npz(self.path, ())[1])["train"][1]
        return name is None or read_npz(self.path, [name])[0][name].dtype.kind not in "SU"

    def _decode(self) -> dict[str, Array]:
        raw, all_names = read_npz(self.path, ALL_NAMES)
        by_split = array_names(self.path, all_names)
        images: dict[str, Array] = {}
        labels, groups = list[Array](), list[Array]()
        for split, (of_images, of_labels, of_groups) in by_split.items():
            like = images["train"].shape[1:] if images else None
            images[split] = arranged(raw[of_images], f"In {self.path}, {of_images}", self.channels, like)
            count = len(images[split])
            for name, found in ((of_labels, labels), (of_groups, groups)):
                found.append(
                    array_labels(raw[name], count, f"In {self.path}, {name}") if name else np.full(count, "")
                )
        kinds = {raw[name].dtype.kind in "SU" for _, name, _ in by_split.values() if name}
        if len(kinds) > 1:
            raise InputError(f"In {self.path}, some splits have numbers as labels and others text.")
        if unused := [name for name in all_names if name not in raw]:
            notices.warning("These arrays of %s are not used: %s.", self.path, ", ".join(unused))
        levels, joined = self._levels(list(images.values())), np.concatenate(list(images.values()))
        return {
            "images": self._in_range(joined, levels),
            "keys": content_keys(joined),
            "labels": np.concatenate(labels),
            "splits": np.repeat(list(images), [len(part) for part in images.values()]),
            "levels": np.array(levels, float),
            **({"groups": np.concatenate(groups)} if any(np.any(part != "") for part in groups) else {}),
        }

    def _levels(self, parts: list[Array]) -> Levels:
        low, high = extent(parts, str(self.path))
        if parts[0].ndim == 2:
            return 0, 1
        if self.maximum is None:
            if len({usual_levels([part], "") for part in parts} & {(0, 1), (0, 255)}) > 1:
                raise InputError(
                    f"In {self.path}, some images range to 1 and others to {high:g}. Save them alike."
                )
            return usual_levels(parts, str(self.path))
        if low < 0 or high > self.maximum * (1 + 1e-6):
            raise InputError(
                f"The images of {self.path} range from {low:g} to {high:g}, outside 0 to maximum."
            )
        return 0, self.maximum

    def _in_range(self, images: Array, levels: Levels) -> Array:
        if images.ndim == 2:
            return images
        return inverted(scaled(images, levels)) if self.invert else scaled(images, levels)


def _names(splits: Array) -> Array:
    """Number the items of the array that holds the unlabelled ones. The others are named like "test 5"."""
    names, numbered = np.empty(len(splits), object), "unlabelled" if "unlabelled" in splits else "train"
    for split, count in zip(*np.unique(splits, return_counts=True), strict=True):
        names[splits == split] = [n if split == numbered else f"{split} {n}" for n in range(1, count + 1)]
    return names
