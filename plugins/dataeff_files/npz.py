"""Arrays in an .npz file, under Keras's or MedMNIST's names."""

from pathlib import Path
from typing import ClassVar, Literal

import attrs
import numpy as np
from attrs.validators import gt, optional

from dataeff_core import Array, Data, InputError, Samples
from dataeff_core.data import MAX_IMAGE_SIDE, cached_arrays, file_stamp, notices, read_npz
from dataeff_files.splits import assemble

_SPLITS = {"train": ("train",), "validation": ("val", "valid"), "test": ("test",)}
_NAMES = {
    (split, role): [form.format(word) for word in words for form in forms]
    for split, words in _SPLITS.items()
    for role, forms in {
        "images": ("x_{}", "X_{}", "{}_images", "{}_x"),
        "labels": ("y_{}", "Y_{}", "{}_labels", "{}_y"),
    }.items()
}
_USUAL_CHANNELS = (1, 3)


@attrs.frozen
class Npz:
    """Your own arrays: x_train, y_train, x_test, y_test, or train_images, train_labels and so on.

    `channels` says where that axis is, if the shape leaves it open. `maximum` is the value of full
    brightness, for data that is neither uint8 nor in [0, 1].
    """

    sources: ClassVar[tuple[()]] = ()

    path: Path
    channels: Literal["first", "last"] | None = None
    maximum: float | None = attrs.field(default=None, validator=optional(gt(0)))
    invert: bool = False

    def load(self) -> Data:
        if not self.path.is_file():
            raise InputError(f"There is no file {self.path}.")
        key = [file_stamp([self.path]), self.channels, self.maximum, self.invert]
        arrays = cached_arrays("npz", key, self._decode)
        present = (split for split in _SPLITS if f"{split}_images" in arrays.by_name)
        splits = {split: Samples(arrays[f"{split}_images"], arrays[f"{split}_labels"]) for split in present}
        return assemble(arrays["classes"].tolist(), splits, arrays.fingerprint)

    def _decode(self) -> dict[str, Array]:
        raw, all_names = read_npz(self.path, {name for names in _NAMES.values() for name in names})
        images, labels = {}, {}
        for split in _SPLITS:
            of_images, of_labels = (
                [name for name in _NAMES[split, role] if name in raw] for role in ("images", "labels")
            )
            if split != "train" and not of_images and not of_labels:
                continue
            if len(of_images) != 1 or len(of_labels) != 1:
                word = _SPLITS[split][0]
                raise InputError(
                    f"{self.path} needs x_{word} and y_{word}, or {word}_images and {word}_labels. "
                    f"It has: {', '.join(all_names) or 'no arrays'}."
                )
            images[split] = self._channels_first(of_images[0], raw[of_images[0]])
            labels[split] = self._flat_labels(of_labels[0], raw[of_labels[0]], len(images[split]))
            if images[split].shape[1:] != images["train"].shape[1:]:
                raise InputError(
                    f"In {self.path}, {of_images[0]} has other image sizes than the training set."
                )
        if unused := [name for name in all_names if name not in raw]:
            if "test" not in images and any("test" in name.lower() for name in unused):
                raise InputError(f"{self.path} has {', '.join(unused)}. Name a test set x_test and y_test.")
            notices.warning("These arrays of %s are not used: %s.", self.path, ", ".join(unused))
        if len({values.dtype.kind for values in labels.values()}) > 1:
            raise InputError(f"In {self.path}, some splits have numbers as labels and others text.")
        classes = np.unique(np.concatenate(list(labels.values())))
        arrays = {"classes": np.array([str(name) for name in classes])}
        for split in images:
            arrays[f"{split}_images"] = self._in_range(split, images[split])
            arrays[f"{split}_labels"] = np.searchsorted(classes, labels[split]).astype(np.int64)
        return arrays

    def _channels_first(self, name: str, images: Array) -> Array:
        what = f"In {self.path}, {name} has shape {images.shape}"
        if images.ndim not in (3, 4) or not images.size or images.dtype.kind not in "biuf":
            raise InputError(
                f"{what} and type {images.dtype}. Give numbers as (N, H, W), (N, H, W, C) or (N, C, H, W)."
            )
        if images.ndim == 3:
            images = images[:, None]
        else:
            first, last = (images.shape[axis] in _USUAL_CHANNELS for axis in (1, 3))
            if self.channels is None and first == last:
                raise InputError(
                    f'{what}, which leaves its layout ambiguous. Add channels="first" or channels="last".'
                )
            if self.channels == "last" or (self.channels is None and last):
                images = images.transpose(0, 3, 1, 2)
        if max(images.shape[2:]) > MAX_IMAGE_SIDE:
            raise InputError(f"{what}; the limit for an image's side is {MAX_IMAGE_SIDE}.")
        return images

    def _flat_labels(self, name: str, labels: Array, count: int) -> Array:
        what = f"In {self.path}, {name}"
        if labels.shape not in ((count,), (count, 1)):
            hint = " For one-hot rows, save labels.argmax(1)." if labels.shape[:1] == (count,) else ""
            raise InputError(
                f"{what} has shape {labels.shape}. Give one label for each of the {count} images.{hint}"
            )
        labels = labels.ravel()
        if labels.dtype.kind in "SU":
            return np.char.decode(labels, errors="backslashreplace") if labels.dtype.kind == "S" else labels
        if labels.dtype.kind not in "biuf" or not np.all(np.isfinite(labels) & (labels == np.rint(labels))):
            raise InputError(f"{what} must hold whole numbers or text.")
        return labels.astype(np.int64)

    def _in_range(self, split: str, images: Array) -> Array:
        """uint8 wherever that loses nothing, so that the same pixels are the same data in any type."""
        low, high = float(images.min()), float(images.max())
        what = f"In {self.path}, the {split} images ({images.dtype}) range from {low:g} to {high:g}"
        if not np.isfinite([low, high]).all() or low < 0:
            raise InputError(
                f"{what}. Give finite values of 0 or more, such as the pixels before standardizing."
            )
        full = self.maximum or (255 if images.dtype == np.uint8 else 1)
        if high > full * (1 + 1e-6) or (self.maximum is None and images.dtype == np.uint8 and high <= 1):
            raise InputError(f"{what}, so their range is ambiguous. Give full brightness, as in maximum=255.")
        if images.dtype != np.uint8 or full != 255:
            images = np.minimum(images.astype(np.float32) / np.float32(full), 1)
            levels = np.rint(images * 255)
            images = levels.astype(np.uint8) if np.abs(images * 255 - levels).max() < 1e-3 else images
        return (255 if images.dtype == np.uint8 else 1) - images if self.invert else images
