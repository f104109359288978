"""Images or embeddings in an .npz file, under Keras's or MedMNIST's names."""

import functools
from pathlib import Path
from typing import Any, ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import gt, optional

from dataeff_core import Array, Data, InputError, Items
from dataeff_core.data import cached_arrays, file_stamp, fingerprint, notices, read_npz
from dataeff_core.ingest import (
    Collection,
    Levels,
    arranged,
    array_labels,
    content_keys,
    extent,
    inverted,
    scaled,
    usual_levels,
)
from dataeff_files.label_files import LabelColumns, by_number, with_labels
from dataeff_files.npz_names import ALL_NAMES, array_names, inputs_name


@attrs.frozen
class Npz:
    """Your own images or embeddings: x_train, y_train, x_test, y_test, x_unlabelled; or just x and y.

    `channels` says where that axis is, if the shape leaves it open. `maximum` is the value of full
    brightness; by default the data's own range decides. `labels` are files from `dataeff suggest`, filled in.
    """

    revision: ClassVar[int] = 2
    sources: ClassVar[tuple[()]] = ()

    path: Path
    channels: Literal["first", "last"] | None = None
    maximum: float | None = attrs.field(default=None, validator=optional(gt(0)))
    invert: bool = False
    labels: tuple[Path, ...] = ()

    def load(self) -> Data:
        if not self.path.is_file():
            raise InputError(f"There is no file {self.path}.")
        key = [file_stamp([self.path]), self.channels, self.maximum, self.invert]
        arrays = cached_arrays("npz", key, self._decode)
        labels, splits, levels = (
            arrays["labels"],
            arrays["splits"],
            (arrays["levels"][0], arrays["levels"][1]),
        )
        if self.maximum is None and levels not in ((0, 1), (0, 255)):
            notices.warning("In %s, %.10g is taken as black and %.10g as white.", self.path, *levels)
        # Items are numbered within the array that holds the unlabelled ones.
        open_rows = np.flatnonzero(splits == ("unlabelled" if "unlabelled" in splits else "train"))
        names = np.zeros(len(labels), int)
        names[open_rows] = np.arange(1, len(open_rows) + 1)
        if np.any((labels == "") & (names == 0)):
            raise InputError(f"In {self.path}, some labels are missing. Move those items to x_unlabelled.")
        if files := [LabelColumns().read(path, by_number(open_rows.tolist())) for path in self.labels]:
            labels = with_labels({str(self.path): labels.tolist()}, labels.tolist(), files)
        data = Collection(
            where=str(self.path),
            names=names,
            images=arrays["images"],
            labels=labels,
            splits=np.where(splits == "unlabelled", "train", splits),
            keys=arrays["keys"],
            groups=arrays.by_name.get("groups"),
        ).as_data(functools.partial(self._read_new, arrays["images"].shape[1:], levels), keep_order=True)
        return attrs.evolve(data, fingerprint=fingerprint(arrays.fingerprint, labels))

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

    def _read_new(self, shape: tuple[int, ...], levels: Levels, source: Any) -> Items:
        if isinstance(source, str | Path):
            name = inputs_name(Path(source), read_npz(Path(source), ())[1])
            source = read_npz(Path(source), [name])[0][name]
        values = arranged(np.asarray(source), "The new data", self.channels, shape)
        extent([values], "The new data")
        return Items.numbered(self._in_range(values, levels))
