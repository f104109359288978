"""Images or embeddings in an .npz file, under Keras's or MedMNIST's names."""

import functools
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import gt, optional

from dataeff_core import Array, Data, InputError
from dataeff_core.data import cached_arrays, file_stamp, fingerprint, notices, read_npz
from dataeff_own_data.files.class_list import ClassList, named_classes
from dataeff_own_data.files.completing import completing
from dataeff_own_data.files.finding_rows import RowFinder
from dataeff_own_data.files.label_files import LabelReader
from dataeff_own_data.files.npz_names import ALL_NAMES, array_names, inputs_name
from dataeff_own_data.files.overlay import with_labels
from dataeff_own_data.reading.arrays import Levels, arranged, extent, inverted, scaled, usual_levels
from dataeff_own_data.reading.class_labels import array_labels
from dataeff_own_data.reading.collection import Collection
from dataeff_own_data.reading.holdout import content_keys
from dataeff_own_data.reading.new_items import Items
from dataeff_own_data.reading.notation import LabelArray, Notation
from dataeff_own_data.reading.notations import notation_for
from dataeff_own_data.reading.readers import ArrayReader, Reader
from dataeff_own_data.reading.targets import TargetName

_USUAL_LEVELS = {(0, 1), (0, 255)}


@attrs.frozen
class Npz:
    """Your own images or embeddings: x_train, y_train, x_test, y_test, x_unlabelled; or just x and y.

    `channels` says where that axis is, if the shape leaves it open. `maximum` is the value of full
    brightness; by default the data's own range decides. `labels` are files from `dataeff suggest`, filled in.
    `classes` is a list or a file of them, and `guesses` a file of weak labels. `no_label` lists the labels
    that mean none, such as -1. With `target="number"` the labels are numbers, and NaN is none. With
    `target="tags"` they are rows of 0 and 1, or texts that are joined by `separator`.
    """

    recorded_package: ClassVar[str] = "dataeff_files"
    revision: ClassVar[int] = 2
    sources: ClassVar[tuple[()]] = ()

    path: Path
    channels: Literal["first", "last"] | None = None
    maximum: float | None = attrs.field(default=None, validator=optional(gt(0)))
    invert: bool = False
    labels: tuple[Path, ...] = ()
    no_label: tuple[str | int | float, ...] | None = None
    skip_missing: bool = False
    classes: ClassList = attrs.field(default=(), hash=False)
    guesses: Path | None = None
    target: TargetName = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None

    @staticmethod
    def opens(path: Path) -> bool:
        return path.suffix.lower() == ".npz"

    @staticmethod
    def read_file(path: Path, reader: Reader) -> Items:
        _, present = read_npz(path, ())
        name = inputs_name(path, present)
        arrays, _ = read_npz(path, [name])
        return reader.read(arrays[name], f"In {path}, {name}")

    def load(self) -> Data:
        with completing("npz", self):
            return self._load()

    def _load(self) -> Data:
        if not self.path.is_file():
            raise InputError(f"There is no file {self.path}.")
        classes = named_classes(self.classes)
        notation = notation_for(
            self.target, separator=self.separator, classes=classes, has_guesses=bool(self.guesses)
        )
        settings = [
            self.channels,
            self.maximum,
            self.invert,
            self.target,
            self.no_label,
            self.decimal,
            attrs.asdict(notation),
        ]
        decode = functools.partial(self._decode, notation)
        arrays = cached_arrays("npz", [file_stamp([self.path]), *settings], decode, code=self._decode)
        if "notation" in arrays.by_name:
            notation = attrs.evolve(notation, **json.loads(arrays["notation"][0]))
        black, white = arrays["levels"].tolist()
        if self.maximum is None and (black, white) not in _USUAL_LEVELS:
            notices.warning("In %s, %.10g is taken as black and %.10g as white.", self.path, black, white)

        names = _names(arrays["splits"])
        # A list carries these, so that its labels stay on their items if the arrays change.
        digests = {name: f"#{key[:12]}" for name, key in zip(names, arrays["keys"].tolist(), strict=True)}
        labels = notation.without_marks(arrays["labels"], self.no_label, str(self.path))
        chosen = np.zeros(len(labels), bool)
        if self.labels:
            known = labels.tolist()
            files = self._label_reader(digests, known, notation).read_all(self.labels)
            labels, chosen, notation = with_labels(
                known, files, notation=notation, sources={str(self.path): known}, no_label=self.no_label
            )
        if any(isinstance(name, str) for name in names[labels == ""]):
            raise InputError(f"In {self.path}, some labels are missing. Move those items to x_unlabelled.")
        guesses = None
        if self.guesses:
            lists = self._label_reader(digests, labels.tolist(), notation)
            guesses = lists.read_guesses(self.guesses, len(names))

        class_names = {*labels.tolist(), *classes}
        are_integers = notation.target.is_stratified and all(
            re.fullmatch(r"(-?\d+)?", name) for name in class_names
        )
        if guesses is not None and not (classes or np.any(labels != "")):
            are_integers = False
        collection = Collection(
            where=str(self.path),
            names=names,
            images=arrays["images"],
            labels=labels,
            splits=np.where(arrays["splits"] == "unlabelled", "train", arrays["splits"]),
            keys=arrays["keys"],
            groups=arrays.by_name.get("groups"),
            chosen=chosen,
            classes=classes,
            guesses=guesses,
            notation=notation,
            digest=fingerprint(arrays.fingerprint, labels.astype(str)),
        )
        return collection.as_data(
            ArrayReader(arrays["images"].shape[1:], self.channels, (black, white), self.invert),
            self.read_file,
            keep_order=True,
            label_type="int" if are_integers and not self._has_text_labels() else "str",
            cells=functools.partial(_cells, digests),
        )

    def _label_reader(self, digests: Mapping[Any, str], labels: list[str], notation: Notation) -> LabelReader:
        import pandas as pd

        finder = RowFinder(pd.DataFrame({"digest": list(digests.values())}), list(digests), labels)
        return LabelReader(
            find=finder,
            notation=notation,
            no_label=self.no_label,
            decimal=self.decimal,
            skip_missing=self.skip_missing,
        )

    def _has_text_labels(self) -> bool:
        _, present = read_npz(self.path, ())
        name = array_names(self.path, present)["train"].labels
        return name is not None and read_npz(self.path, [name])[0][name].dtype.kind in "SU"

    def _decode(self, notation: Notation) -> dict[str, Array]:
        stored, present = read_npz(self.path, ALL_NAMES)
        by_split = array_names(self.path, present)

        images: dict[str, Array] = {}
        labels, groups = [], []
        for split, names in by_split.items():
            shape = images["train"].shape[1:] if images else None
            images[split] = arranged(
                stored[names.inputs], f"In {self.path}, {names.inputs}", self.channels, shape
            )
            count = len(images[split])
            labels.append(np.full(count, ""))
            groups.append(np.full(count, ""))
            if names.labels:
                what = f"In {self.path}, {names.labels}"
                given = LabelArray(
                    values=stored[names.labels],
                    count=count,
                    what=what,
                    no_label=self.no_label,
                    decimal=self.decimal,
                )
                labels[-1], notation = notation.read_values(given)
            if names.groups:
                what = f"In {self.path}, {names.groups}"
                groups[-1] = array_labels(
                    stored[names.groups], count, what, takes_fractions=bool(self.target)
                )
        if len({stored[names.labels].dtype.kind in "SU" for names in by_split.values() if names.labels}) > 1:
            raise InputError(f"In {self.path}, some splits have numbers as labels and others text.")
        unused = [name for name in present if name not in stored]
        if unused:
            notices.warning("These arrays of %s are not used: %s.", self.path, ", ".join(unused))

        parts = list(images.values())
        levels = self._levels(parts)
        joined = np.concatenate(parts)
        arrays = {
            "images": self._in_range(joined, levels),
            "keys": content_keys(joined),
            "labels": np.concatenate(labels).astype(str),
            "splits": np.repeat(list(images), [len(part) for part in parts]),
            "levels": np.array(levels, float),
        }
        if any(np.any(part != "") for part in groups):
            arrays["groups"] = np.concatenate(groups)
        if not notation.target.is_stratified:  # these arrays are the fingerprint, and classes settle nothing
            arrays["notation"] = np.array([json.dumps(attrs.asdict(notation))])
        return arrays

    def _levels(self, parts: list[Array]) -> Levels:
        low, high = extent(parts, str(self.path))
        if parts[0].ndim == 2:
            return 0, 1
        if self.maximum is None:
            if {usual_levels([part], "") for part in parts} >= _USUAL_LEVELS:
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
    names = np.empty(len(splits), object)
    numbered = "unlabelled" if "unlabelled" in splits else "train"
    for split, count in zip(*np.unique(splits, return_counts=True), strict=True):
        names[splits == split] = [n if split == numbered else f"{split} {n}" for n in range(1, count + 1)]
    return names


def _cells(digests: Mapping[Any, str], names: Sequence[Any]) -> list[dict[str, Any]]:
    return [{"digest": digests[name]} for name in names]
